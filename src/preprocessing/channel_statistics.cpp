#include "preprocessing/channel_statistics.h"

#include <algorithm>
#include <cmath>

#include "backends/selection.h"
#include "linalg/kernel_adapters.h"
#include "preprocessing/tuning.h"

namespace unmix {
namespace {

/// A typical value of each channel. Sums shifted by it lose no precision to an offset, and are
/// exactly zero for a constant channel.
Vector estimate_channel_offsets(const Recording& recording) {
  const Index count = std::min<Index>(recording.n_samples(), tuning::kOffsetSampleRows);
  Matrix values(recording.n_channels(), count);
  recording.read((recording.n_samples() - count) / 2, view_rows(values));
  Vector typical(values.rows());
  for (Index channel = 0; channel < values.rows(); ++channel) {
    double* first = values.row(channel).data();
    double* last = std::partition(first, first + count, [](double x) { return std::isfinite(x); });
    std::nth_element(first, first + (last - first) / 2, last);
    typical[channel] = first == last ? 0 : first[(last - first) / 2];
  }
  return typical;
}

/// Frequent all-zero rows are valid data, as with sparse sources, unless they form at most
/// `tuning::kMaxGapCount` runs and are outliers relative to all other rows.
std::vector<Range> select_zero_gaps(std::vector<Range> runs, Index n_zero_rows,
                                    const ChannelStatistics& statistics) {
  runs = merge_ranges(std::move(runs));
  std::erase_if(runs, [](const Range& run) { return run.size() < tuning::kMinGapLength; });
  if (n_zero_rows * tuning::kFrequentZeroRowsDivisor <= statistics.n_samples) return runs;
  if (n_zero_rows == statistics.n_samples || std::ssize(runs) > tuning::kMaxGapCount) return {};
  const double nonzero_fraction =
      1 - static_cast<double>(n_zero_rows) / static_cast<double>(statistics.n_samples);
  const Eigen::ArrayXd squared_mean = (statistics.mean / nonzero_fraction).array().square();
  const Eigen::ArrayXd variance =
      (statistics.variances + statistics.mean.cwiseAbs2()).array() / nonzero_fraction -
      squared_mean;
  const bool are_outliers =
      (squared_mean > tuning::kGapSquaredMeanRatio * variance && variance > 1e-14 * squared_mean)
          .any();
  return are_outliers ? runs : std::vector<Range>{};
}

Index count_sample_rows(Index n_channels, bool with_covariance) {
  if (with_covariance)
    return std::max<Index>(tuning::kStatisticsSampleRows,
                           tuning::kStatisticsRowsPerChannel * n_channels);
  return std::clamp<Index>(tuning::kStatisticsSampleValues / n_channels,
                           tuning::kMinStatisticsSampleRows, tuning::kStatisticsSampleRows);
}

void set_moments(ChannelStatistics& statistics, std::span<const double> sums, const Vector& shift,
                 bool is_centred, bool with_covariance) {
  const Index size = shift.size();
  const auto count = static_cast<double>(statistics.n_samples);
  const Vector shifted_mean =
      is_centred ? Vector(Eigen::Map<const Vector>(sums.data(), size) / count) : shift;
  statistics.mean = shift + shifted_mean;
  if (with_covariance) {
    statistics.covariance = compute_symmetric_mean(sums.subspan(size), size, statistics.n_samples);
    for (Index row = 0; row < size; ++row)
      statistics.covariance.row(row) -= shifted_mean[row] * shifted_mean.transpose();
    statistics.variances = statistics.covariance.diagonal();
  } else {
    statistics.variances =
        Eigen::Map<const Vector>(&sums[size], size) / count - shifted_mean.cwiseAbs2();
  }
}

}  // namespace

ChannelStatistics compute_channel_statistics(const Backend& backend, const Preparation& preparation,
                                             bool with_covariance, ThreadPool& thread_pool) {
  const Index size = backend.n_channels();
  const MomentRequest plan{
      .shift = preparation.centre ? estimate_channel_offsets(backend) : Vector::Zero(size),
      .sample_indices = Selection::make_stratified(count_sample_rows(size, with_covariance))
                            .compute_indices(backend.n_samples()),
      .with_covariance = with_covariance,
      .skips_missing = preparation.skip_missing,
      .min_zero_run_length = preparation.screen_glitches ? tuning::kMinGapLength : 0};
  MomentSums totals = backend.accumulate_moments(plan, thread_pool);
  ChannelStatistics statistics{.n_samples = backend.n_samples(),
                               .sample = std::move(totals.sample)};
  set_moments(statistics, totals.sums, plan.shift, preparation.centre, with_covariance);
  statistics.missing = merge_ranges(std::move(totals.missing));
  if (statistics.missing.empty()) {
    statistics.zero_gaps =
        select_zero_gaps(std::move(totals.zero_runs), totals.n_zero_rows, statistics);
  }
  return statistics;
}

}  // namespace unmix
