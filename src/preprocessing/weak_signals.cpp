#include "preprocessing/weak_signals.h"

#include "linalg/linalg.h"
#include "preprocessing/noise_hypothesis.h"
#include "preprocessing/tuning.h"

namespace unmix {
namespace {

/// Rounding all channels leaves the predicted variance, and rounding one leaves a uniform error.
bool matches_integer_rounding(const Eigen::ArrayXd& white_values, double variance_ratio) {
  return (variance_ratio > tuning::kMinRoundingVarianceRatio &&
          variance_ratio < tuning::kMaxRoundingVarianceRatio) ||
         white_values.square().square().mean() < tuning::kMaxUniformKurtosis;
}

}  // namespace

std::vector<Index> WeakSignalTest::find_signals(const Matrix& axes, Index rank) const {
  if (rounding_variances.cwiseQuotient(covariance.diagonal()).maxCoeff() <
      tuning::kMinRelativeRoundingVariance) {
    return {};
  }
  const Matrix weights = axes * covariance.diagonal().cwiseSqrt().cwiseInverse().asDiagonal();
  const Matrix moments = compute_product_transposed(compute_product(weights, covariance), weights);
  std::vector<Index> tested;
  for (Index k = 0; k < axes.rows(); ++k) {
    if (k < rank || moments(k, k) > tuning::kMinWeakSignalVariance) tested.push_back(k);
  }
  const std::optional<Matrix> factor = compute_cholesky(moments(tested, tested));
  if (std::ssize(tested) == rank || !factor) return {};
  const Matrix whitening =
      compute_product(invert_lower_triangular(*factor), weights(tested, Eigen::indexing::all));
  const Matrix white =
      compute_product(whitening, sample.colwise() - Vector(sample.rowwise().mean()));
  const bool is_small_integer_table = sample.rows() <= tuning::kMaxIntegerRoundingChannels &&
                                      (sample.array() == sample.array().rint()).all();

  std::vector<Index> signals;
  for (Index k = rank; k < white.rows(); ++k) {
    const double variance_ratio = 1 / whitening.row(k).cwiseAbs2().dot(rounding_variances);
    if (test_for_noise(white, Vector::Unit(white.rows(), k)) > tuning::kNoiseThreshold ||
        (is_small_integer_table && !matches_integer_rounding(white.row(k), variance_ratio))) {
      signals.push_back(tested[k]);
    }
  }
  return signals;
}

}  // namespace unmix
