#include "preprocessing/contamination.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "backends/selection.h"
#include "kernels/sort.h"
#include "linalg/linalg.h"
#include "linalg/median.h"
#include "preprocessing/robust_metric.h"
#include "preprocessing/tuning.h"

namespace unmix {
namespace {

/// The distance inside the innermost significant gap, or infinity.
double find_gap_distance(Vector distances) {
  kernels::sort_values(std::span(distances.data(), distances.size()));
  distances.reverseInPlace();
  const auto size = static_cast<double>(distances.size());
  for (auto count = static_cast<Index>(tuning::kMaxGlitchFraction * size);
       count >= tuning::kMinContaminatedRows &&
       static_cast<double>(count) >= tuning::kMinContaminatedFraction * size;
       --count) {
    // For a Cauchy tail, count * log(ratio) is a sum of about `width` unit exponentials.
    const Index width = 1 + count / tuning::kDistanceGapWidthDivisor;
    const double ratio = distances[count - 1] / distances[count - 1 + width];
    if (!(ratio > tuning::kMinDistanceGapRatio &&
          count * std::log(ratio) > tuning::kDistanceGapOffset + tuning::kDistanceGapSlope * width))
      continue;
    const Index first = count - width;
    Index widest = 0;
    distances.segment(first, 2 * width - 1)
        .cwiseQuotient(distances.segment(first + 1, 2 * width - 1).cwiseMax(1e-30))
        .maxCoeff(&widest);
    return distances[first + 1 + widest];
  }
  return std::numeric_limits<double>::infinity();
}

}  // namespace

bool has_inflated_variance(const ChannelStatistics& statistics) {
  const Index stride =
      std::max<Index>(statistics.sample.cols() / tuning::kDeviationRatioSamples, 1);
  for (Index channel = 0; channel < statistics.sample.rows(); ++channel) {
    const Vector values = get_strided_row(statistics.sample, channel, stride);
    const double deviation = compute_median((values.array() - compute_median(values)).abs());
    if (deviation < tuning::kMinDeviationRatio * std::sqrt(statistics.variances[channel]))
      return true;
  }
  return false;
}

SamplePartition partition_sample(const Matrix& sample, ThreadPool& thread_pool) {
  // Gross errors need only a coarse metric, so a subsample suffices.
  const Matrix subsample =
      sample(Eigen::indexing::all,
             Selection::make_stratified(
                 std::max<Index>(tuning::kCoarseMetricMinRows,
                                 tuning::kCoarseMetricRowsPerChannel * sample.rows()))
                 .compute_indices(sample.cols()));
  // The large ridge keeps the metric from collapsing onto a lattice plane of coarse values.
  const RobustMetric metric(
      subsample, thread_pool,
      {.tail_fraction = tuning::kCoarseMetricTailFraction, .ridge = tuning::kCoarseMetricRidge});
  if (!metric.is_usable()) return {sample, {}};
  const Vector distances = metric.compute_distances(metric.standardise(sample), &thread_pool);
  const double max_distance = find_gap_distance(distances);
  if (std::isinf(max_distance)) return {sample, {}};
  std::vector<Index> inliers;
  std::vector<Index> outliers;
  for (Index k = 0; k < distances.size(); ++k) {
    (distances[k] > max_distance ? outliers : inliers).push_back(k);
  }
  return {sample(Eigen::indexing::all, inliers), sample(Eigen::indexing::all, outliers)};
}

}  // namespace unmix
