#include "preprocessing/noise_hypothesis.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "linalg/linalg.h"
#include "preprocessing/tuning.h"

namespace unmix {
namespace {

/// The t statistic of the mean of `series`.
double compute_block_t_statistic(const Eigen::ArrayXd& series) {
  const Index block_count = std::min<Index>(tuning::kNoiseTestBlockCount, series.size());
  const Eigen::ArrayXd means =
      Eigen::ArrayXXd::Map(series.data(), series.size() / block_count, block_count)
          .colwise()
          .mean();
  const double variance = (means - means.mean()).square().mean();
  return std::abs(means.mean()) *
         std::sqrt(static_cast<double>(block_count - 1) / (variance + 1e-30));
}

Eigen::ArrayXd subtract_mean(const Eigen::ArrayXd& values) { return values - values.mean(); }

}  // namespace

double test_for_noise(const Matrix& white, const Vector& direction) {
  const Eigen::ArrayXd projection = compute_product(direction.transpose(), white).transpose();
  const Eigen::ArrayXd centred = subtract_mean(projection);
  const Eigen::ArrayXd noise = centred / std::sqrt(centred.square().mean());
  const double kurtosis = noise.square().square().mean();
  const double tolerance =
      tuning::kNoiseKurtosisTolerance / std::sqrt(static_cast<double>(noise.size()));
  if (kurtosis < tuning::kMinNoiseKurtosis - tolerance ||
      kurtosis > tuning::kMaxNoiseKurtosis + tuning::kUpperKurtosisToleranceFactor * tolerance) {
    return std::numeric_limits<double>::infinity();
  }

  // Cross-cumulants of order 3. In a few dimensions all are taken, and otherwise their trace.
  const Matrix others = white - direction * projection.matrix().transpose();
  const Eigen::ArrayXd magnitude = subtract_mean(noise.abs());
  std::vector<double> statistics{compute_block_t_statistic(noise * (noise.square() - kurtosis))};
  Eigen::ArrayXd energy = Eigen::ArrayXd::Zero(noise.size());
  for (Index row = 0; row < others.rows(); ++row) {
    const Eigen::ArrayXd other = others.row(row);
    statistics.push_back(compute_block_t_statistic(magnitude * other));
    energy += other.square();
    for (Index second = 0; second <= row && others.rows() <= tuning::kMaxCumulantRows; ++second) {
      statistics.push_back(compute_block_t_statistic(
          noise * subtract_mean(other * others.row(second).transpose().array())));
    }
  }
  const Eigen::ArrayXd norm = subtract_mean(energy.sqrt());
  statistics.push_back(compute_block_t_statistic(noise * norm));
  statistics.push_back(compute_block_t_statistic(magnitude * norm));

  // Many moderate statistics count too: their sum of squares as a normal deviate, with a margin
  // for the correlations among them.
  const auto statistic_array = Eigen::ArrayXd::Map(statistics.data(), std::ssize(statistics));
  const double deviate =
      std::sqrt(2 * statistic_array.square().sum() / tuning::kNoiseStatisticSumMargin) -
      std::sqrt(2 * static_cast<double>(statistic_array.size()) - 1);
  return std::max(statistic_array.maxCoeff(), deviate);
}

}  // namespace unmix
