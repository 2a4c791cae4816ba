#include "preprocessing/noise_floor.h"

#include <algorithm>
#include <cmath>

#include "linalg/leading_eigensystem.h"
#include "preprocessing/noise_hypothesis.h"
#include "preprocessing/time_series.h"
#include "preprocessing/tuning.h"

namespace unmix {
namespace {

/// The weakest principal axes in white coordinates, with the reciprocals of their eigenvalues.
Eigensystem compute_weakest_axes(const Matrix& standardised_whitening, ThreadPool& thread_pool) {
  const Matrix precision =
      compute_product_transposed(standardised_whitening, standardised_whitening, &thread_pool);
  if (precision.rows() <= 4 * tuning::kMaxNoiseDirections)
    return compute_symmetric_eigensystem(precision);
  const auto multiply_by_precision = [&](const Matrix& rows) {
    return compute_product(rows, precision, &thread_pool);
  };
  return compute_leading_eigensystem(multiply_by_precision, precision.rows(),
                                     tuning::kMaxNoiseDirections + 1, thread_pool);
}

/// Whether `axes` cancel a signal that is common to all channels, as the residual of an
/// interpolation does, to within the sampling error of their weights.
bool cancels_common_mode(const Matrix& axes, const Matrix& whitening, double effective_count) {
  const Vector response = whitening.rowwise().sum();
  const double standard_error =
      response.norm() * std::sqrt(static_cast<double>(axes.rows()) / effective_count);
  // The difference of two channels is a weak source: a rounded copy would leave no residual.
  const Eigen::ArrayXd weights = compute_product(axes, whitening).colwise().norm();
  return (weights > tuning::kMinContributingWeight * weights.maxCoeff()).count() > 2 &&
         compute_product(axes, response).norm() <
             tuning::kCommonModeStandardErrors * standard_error;
}

}  // namespace

Index count_noise_floor_directions(const Backend& backend, const ChannelStatistics& statistics,
                                   const Subspace& subspace, ThreadPool& thread_pool) {
  const Matrix& whitening = subspace.whitening;
  const Matrix standardised = whitening * statistics.variances.cwiseMax(0).cwiseSqrt().asDiagonal();
  // With few samples the smallest eigenvalues are near zero by chance.
  if (statistics.n_samples <
          std::max<Index>(tuning::kMinNoiseFloorSamples,
                          tuning::kNoiseFloorSamplesPerDimension * whitening.rows()) ||
      standardised.squaredNorm() * tuning::kMaxNoiseEigenvalue < 1) {
    return 0;
  }
  const auto [reciprocals, axes] = compute_weakest_axes(standardised, thread_pool);
  Index count = reciprocals.size() - 1;
  while (count > 0 && (reciprocals[count - 1] * tuning::kMaxNoiseEigenvalue < 1 ||
                       reciprocals[count - 1] < tuning::kMinEigenvalueGap * reciprocals[count])) {
    --count;
  }
  if (count == 0) return 0;

  // A random mixing matrix can have such a gap too, so further tests are required.
  const bool is_filtered = is_autocorrelated(make_time_series(backend, whitening, thread_pool));
  const double effective_count = static_cast<double>(statistics.n_samples) /
                                 (is_filtered ? tuning::kTypicalVarianceInflation : 1);
  const bool includes_channel_sum = statistics.covariance.sum() * reciprocals[count - 1] <
                                    tuning::kChannelSumMargin * statistics.variances.sum();
  const bool is_derived_channel =
      (includes_channel_sum && whitening.rows() > 2) ||
      cancels_common_mode(axes.topRows(count), whitening, effective_count);
  if (!is_derived_channel &&
      (reciprocals[count - 1] < tuning::kClearEigenvalueGap * reciprocals[count] || !is_filtered)) {
    return 0;
  }
  const Matrix white =
      compute_product(whitening, statistics.sample.colwise() - statistics.mean, &thread_pool);
  double statistic = 0;
  for (Index k = 0; k < count; ++k) {
    statistic = std::max(statistic, test_for_noise(white, axes.row(k)));
  }
  if (statistic > tuning::kNoiseThreshold) return 0;
  // The next axis is the control: unless it clearly fails, the test has no power on this data.
  return is_derived_channel || test_for_noise(white, axes.row(count)) >
                                   tuning::kControlAxisMargin * tuning::kNoiseThreshold
             ? count
             : 0;
}

}  // namespace unmix
