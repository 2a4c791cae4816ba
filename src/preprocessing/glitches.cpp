#include "preprocessing/glitches.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "backends/selection.h"
#include "kernels/sort.h"
#include "linalg/linalg.h"
#include "linalg/median.h"
#include "preprocessing/contamination.h"
#include "preprocessing/gather_rows.h"
#include "preprocessing/sparse_sources.h"
#include "preprocessing/tuning.h"

namespace unmix {
namespace {

/// Whether the largest squared norm in `peaks` is too small for a glitch. Glitches that are rare
/// enough to be detected are either outliers in norm, or dominate a direction and then exceed
/// `tuning::kDominantSquaredNorm`.
bool has_no_outlier_peak(std::vector<double> peaks) {
  kernels::sort_values(peaks);
  return peaks.back() < std::min(tuning::kDominantSquaredNorm,
                                 tuning::kOutlierPeakRatio *
                                     get_upper_quantile<double>(peaks, tuning::kPanelTailFraction));
}

/// The panels that may contain a row beyond `threshold`, each extended by one row on either side.
std::vector<Range> find_candidate_ranges(const RobustMetric& metric, const Whitening& whitening,
                                         const std::vector<double>& peaks, double threshold,
                                         Index n_samples, ThreadPool& thread_pool) {
  const double offset = metric.compute_distances(metric.standardise(whitening.mean))[0];
  const double max_gain = metric.compute_max_gain(whitening.dewhitening, thread_pool);
  std::vector<Range> ranges;
  for (Index panel = 0; panel < std::ssize(peaks); ++panel) {
    if (offset + max_gain * std::sqrt(peaks[panel]) <= threshold) continue;
    ranges.push_back(
        {std::max<Index>(panel * kPanel - 1, 0), std::min((panel + 1) * kPanel + 1, n_samples)});
  }
  return merge_ranges(std::move(ranges));
}

Matrix read_rows(const Recording& recording, Range range) {
  Matrix raw(recording.n_channels(), range.size());
  recording.read(range.begin, view_rows(raw));
  return raw;
}

/// The rows beyond `threshold`, except runs that rise and fall smoothly, such as blinks.
std::vector<Range> find_abrupt_outliers(const Eigen::VectorXf& distances, double threshold) {
  std::vector<Range> runs;
  for (Index begin = 0, end = 0; begin < distances.size(); begin = end + 1) {
    for (end = begin; end < distances.size() && distances[end] > threshold;) ++end;
    if (end == begin) continue;
    const Index first = std::max<Index>(begin - 1, 0);
    const Index n_jumps = std::min(end, distances.size() - 1) - first;
    const auto jumps = distances.segment(first + 1, n_jumps) - distances.segment(first, n_jumps);
    if (n_jumps == 0 || tuning::kAbruptJumpDivisor * jumps.cwiseAbs().maxCoeff() >
                            distances.segment(begin, end - begin).maxCoeff()) {
      runs.push_back({begin, end});
    }
  }
  return runs;
}

/// A power-law model of the tail of the data along one direction.
class PowerLawTail {
 public:
  explicit PowerLawTail(Vector projections) {
    // The channel medians can lie outside the data, such as between the levels of a binary source.
    projections.array() -= compute_median(projections);
    const double scale = projections.cwiseAbs().maxCoeff();
    Eigen::VectorXf magnitudes = (projections.cwiseAbs() / std::max(scale, 1e-300)).cast<float>();
    const std::span<float> sorted(magnitudes.data(), magnitudes.size());
    kernels::sort_values(sorted);
    quantile_ = scale * get_upper_quantile<float>(sorted, tuning::kPowerLawTailFraction);
    quantile_ratio_ =
        quantile_ / (scale * get_upper_quantile<float>(sorted, 10 * tuning::kPowerLawTailFraction));
  }

  [[nodiscard]] bool is_light() const { return quantile_ratio_ < tuning::kMaxLightTailRatio; }

  /// Whether `projection` is within the expected maximum of `n_samples` samples.
  [[nodiscard]] bool is_within_expected_range(double projection, double n_samples) const {
    return projection <=
           quantile_ *
               std::pow(quantile_ratio_, std::log10(tuning::kPowerLawTailFraction * n_samples));
  }

 private:
  double quantile_;
  double quantile_ratio_;  ///< The factor on `quantile_` for a tail fraction ten times smaller.
};

/// Whether a run's distances vary, and do so smoothly: the loud part of a recording that is
/// otherwise quiet. A stuck value does not vary, and a burst of noise is not smooth.
bool is_waveform(const Eigen::VectorXf& distances) {
  const Index length = distances.size();
  if (length < tuning::kMinWaveformLength) return false;
  const Eigen::ArrayXd logs = distances.cast<double>().array().log();
  const double variance = (logs - logs.mean()).square().mean();
  // The mean squared difference is twice the variance for white noise.
  return variance > tuning::kMinWaveformDeviation * tuning::kMinWaveformDeviation &&
         (logs.tail(length - 1) - logs.head(length - 1)).square().mean() <
             tuning::kMaxWaveformRoughness * variance;
}

/// Decides which outlying, abrupt rows are glitches.
struct GlitchClassifier {
  void classify(const Matrix& raw, char* is_glitch) const {
    const Matrix standardised = metric.standardise(raw);
    const Matrix white = metric.whiten(standardised);
    const Vector single_channel_residuals = metric.compute_single_channel_residuals(standardised);
    for (Index k = 0; k < raw.cols(); ++k) {
      const double distance = white.col(k).norm();
      const bool is_single_channel =
          single_channel_residuals[k] <
          std::max(1.0, distance / tuning::kSingleChannelResidualDivisor);
      const bool is_sentinel = raw.rows() > 1 && raw.col(k).minCoeff() == raw.col(k).maxCoeff();
      if (is_sentinel || sparse_sources.contains(standardised.col(k), white.col(k))) {
        is_glitch[k] = static_cast<char>(is_sentinel);
      } else if (distance >= gap_distance) {
        is_glitch[k] = 1;
      } else {
        const PowerLawTail tail(
            compute_product(white.col(k).transpose(), white_inliers).transpose());
        const double projection = distance * distance;
        is_glitch[k] = static_cast<char>(
            (is_single_channel &&
             !tail.is_within_expected_range(projection,
                                            tuning::kSingleChannelSampleFactor * sample_count)) ||
            (tail.is_light() && !tail.is_within_expected_range(
                                    projection, tuning::kLightTailSampleFactor * sample_count)));
      }
    }
  }

  const RobustMetric& metric;
  const SparseSourceSubspace& sparse_sources;
  Matrix white_inliers;
  /// Rows from this distance on are separated from the inliers' tail by a gap.
  double gap_distance;
  double sample_count;
};

}  // namespace

std::vector<Range> find_glitches(const Backend& backend, const ChannelStatistics& statistics,
                                 const Whitening& whitening, const std::vector<double>& peaks,
                                 ThreadPool& thread_pool) {
  if (backend.n_samples() < tuning::kMinGlitchScreeningSamples) return {};
  const bool has_no_peak = has_no_outlier_peak(peaks);
  if (has_no_peak && !has_inflated_variance(statistics)) return {};
  const auto [inliers, outliers] = partition_sample(statistics.sample, thread_pool);
  const bool has_gap = outliers.size() > 0;
  if (has_no_peak && !has_gap) return {};
  const RobustMetric metric(inliers, thread_pool);
  if (!metric.is_usable()) return {};
  // The margin includes outliers that are not in the sample.
  const double gap_distance =
      has_gap ? tuning::kGapDistanceMargin *
                    metric.compute_distances(metric.standardise(outliers)).minCoeff()
              : std::numeric_limits<double>::infinity();
  const double threshold =
      std::clamp(gap_distance, tuning::kMinOutlierDistance, tuning::kOutlierDistance);

  const auto candidate_panels = backend.select_rows(
      find_candidate_ranges(metric, whitening, peaks, threshold, backend.n_samples(), thread_pool));
  const Eigen::VectorXf distances =
      candidate_panels->compute_distances(metric.get_distance_metric(), thread_pool);
  std::vector<Range> runs = find_abrupt_outliers(distances, threshold);
  if (has_gap) {
    std::erase_if(runs,
                  [&](Range run) { return is_waveform(distances.segment(run.begin, run.size())); });
  }
  const auto candidates = candidate_panels->select_rows(std::move(runs));
  const Index count = candidates->n_samples();
  const auto sample_count = static_cast<double>(backend.n_samples());
  if (count == 0 || static_cast<double>(count) > tuning::kMaxGlitchFraction * sample_count)
    return {};

  const SparseSourceSubspace sparse_sources(
      gather_rows(*candidates,
                  Selection::make_stratified(tuning::kMaxClusteredOutliers).compute_indices(count)),
      inliers, metric, thread_pool);
  const GlitchClassifier classifier{metric, sparse_sources,
                                    metric.whiten(metric.standardise(inliers), &thread_pool),
                                    gap_distance, sample_count};
  constexpr Index kBatch = 48;
  // Each read is a round trip to a cluster or a GPU.
  constexpr Index kRowsPerRead = 64 * kBatch;
  std::vector<char> is_glitch(count);
  for (Index first = 0; first < count; first += kRowsPerRead) {
    const Matrix rows = read_rows(*candidates, {first, std::min(first + kRowsPerRead, count)});
    thread_pool.run_tasks(divide_up(rows.cols(), kBatch), [&](Index batch, int) {
      const Index offset = batch * kBatch;
      classifier.classify(rows.middleCols(offset, std::min(kBatch, rows.cols() - offset)),
                          &is_glitch[first + offset]);
    });
  }
  std::vector<Range> glitches;
  for (Index k = 0; k < count; ++k) {
    const Index row = candidate_panels->map_to_source(candidates->map_to_source(k));
    if (is_glitch[k] != 0) glitches.push_back({row, row + 1});
  }
  return merge_ranges(std::move(glitches));
}

}  // namespace unmix
