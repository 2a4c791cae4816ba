#include "measures/autocorrelation.h"

#include <algorithm>
#include <cmath>

#include "backends/selection.h"
#include "densities/nonlinearities.h"

namespace unmix {
namespace {

// Below this magnitude, autocorrelation changes a variance by a few percent at most.
constexpr double kNegligibleCorrelation = 0.2;
// Each level measures this many lags, at a stride kStrideGrowth times that of the level before.
constexpr Index kLagsPerLevel = 32;
constexpr Index kStrideGrowth = 8;

/// Equally long runs of samples, concatenated. Each signal is centred over all runs.
struct SampleRuns {
  Matrix values;
  Index run_length = 0;
};

SampleRuns gather_runs(const TimeSeries& series, Index max_run_count, Index max_run_length,
                       Index stride) {
  const Index run_length = std::min(max_run_length, series.sample_count / stride);
  const Index run_count = std::min(max_run_count, series.sample_count / run_length);
  const Index max_start = series.sample_count - 1 - (run_length - 1) * stride;
  std::vector<Index> indices;
  for (Index run = 0; run < run_count; ++run) {
    const Index start = max_start * run / std::max<Index>(run_count - 1, 1);
    for (Index k = 0; k < run_length; ++k) indices.push_back(start + k * stride);
  }
  SampleRuns runs{series.gather(std::move(indices)), run_length};
  for (auto row : runs.values.rowwise()) row.array() -= row.mean();
  return runs;
}

/// The autocorrelation of one signal at lags 1 to `lag_count`, in strides.
Eigen::ArrayXd compute_autocorrelation(const SampleRuns& runs, Index signal, Index lag_count) {
  const Eigen::VectorXf values = runs.values.row(signal).normalized().cast<float>();
  Eigen::ArrayXd correlations = Eigen::ArrayXd::Zero(lag_count);
  for (Index lag = 1; lag <= lag_count; ++lag) {
    const Index pair_count = runs.run_length - lag;
    for (Index start = 0; start < values.size(); start += runs.run_length) {
      correlations[lag - 1] +=
          values.segment(start, pair_count).dot(values.segment(start + lag, pair_count));
    }
    correlations[lag - 1] *= static_cast<double>(runs.run_length) / static_cast<double>(pair_count);
  }
  return correlations.cwiseMax(-1).cwiseMin(1);
}

/// The variance of the log cosh contrast's mean, from its means over time blocks, in units of the
/// variance for one Gaussian sample.
double estimate_contrast_variance(std::span<const double> values) {
  constexpr Index kBlockCount = 16;
  // The regression of log cosh on y^2 for a Gaussian, which whitening removes, and its residual.
  constexpr double kSlopeOnSquare = 0.303;
  constexpr double kResidualVariance = 0.00633;
  const Index length = std::ssize(values) / kBlockCount;
  Eigen::ArrayXd means(kBlockCount);
  for (Index block = 0; block < kBlockCount; ++block) {
    const auto segment = values.subspan(block * length, length);
    means[block] = compute_mean_loss({}, segment) -
                   kSlopeOnSquare * Eigen::ArrayXd::Map(segment.data(), length).square().mean();
  }
  return (means - means.mean()).square().mean() / (kBlockCount - 1) / kResidualVariance;
}

}  // namespace

bool is_autocorrelated(const TimeSeries& series) {
  if (series.sample_count < 4 * kLagsPerLevel) return false;
  const SampleRuns runs = gather_runs(series, 16, 32, 1);
  const double threshold = kNegligibleCorrelation + 1 / std::sqrt(runs.values.cols());
  for (Index signal = 0; signal < runs.values.rows(); ++signal) {
    if (compute_autocorrelation(runs, signal, 2).abs().maxCoeff() > threshold) return true;
  }
  return false;
}

Vector estimate_variance_inflation(const TimeSeries& series, int hermite_order,
                                   ThreadPool& thread_pool) {
  Vector inflation;
  std::vector<char> has_decayed;
  for (Index stride = 1, covered_lag = 0;; stride *= kStrideGrowth) {
    // Lags beyond a quarter of the recording have too few pairs.
    const Index lag_count = std::min(kLagsPerLevel, series.sample_count / stride / 4);
    const Index new_lag_count = lag_count - covered_lag / stride;
    if (stride > 1 && (new_lag_count <= 0 || std::ranges::count(has_decayed, 0) == 0)) break;
    const SampleRuns runs = gather_runs(series, 8, 256, stride);
    if (stride == 1) inflation.setOnes(runs.values.rows());
    has_decayed.resize(inflation.size());
    thread_pool.parallel_for(
        inflation.size(), 8 * lag_count * runs.values.size(), [&](Index signal, int) {
          if (has_decayed[signal] != 0 || lag_count == 0) return;
          Eigen::ArrayXd powers = compute_autocorrelation(runs, signal, lag_count).square();
          has_decayed[signal] = static_cast<char>(powers.tail(1 + lag_count / 4).mean() <
                                                  kNegligibleCorrelation * kNegligibleCorrelation);
          if (hermite_order == 4) powers = powers.square();
          inflation[signal] += 2 * static_cast<double>(stride) * powers.tail(new_lag_count).sum();
        });
    covered_lag = lag_count * stride;
  }
  return inflation;
}

Vector estimate_effective_sample_counts(const TimeSeries& series, ThreadPool& thread_pool) {
  // A periodic signal never decorrelates, yet every period has the same histogram. So the variance
  // over time blocks bounds the inflation, with a margin for its own large sampling error.
  constexpr double kBlockVarianceMargin = 8;
  const auto sample_count = static_cast<double>(series.sample_count);
  // Order 3, that of the skew term, would flag many components of real EEG as Gaussian.
  const Vector inflation = estimate_variance_inflation(series, 4, thread_pool);
  const Matrix values =
      series.gather(Selection::make_stratified(2048).compute_indices(series.sample_count));
  Vector counts(inflation.size());
  thread_pool.parallel_for(counts.size(), 64 * values.size(), [&](Index signal, int) {
    const double variance =
        estimate_contrast_variance(std::span(values.row(signal).data(), values.cols()));
    counts[signal] = std::clamp(1 / (kBlockVarianceMargin * variance),
                                sample_count / inflation[signal], sample_count);
  });
  return counts;
}

}  // namespace unmix
