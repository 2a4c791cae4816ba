#include "pipeline/baselines.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "core/blocks.h"
#include "pipeline/quantile.h"
#include "recording/read_block.h"
#include "recording/sample_subset.h"
#include "recording/segments.h"
#include "recording/wrappers.h"

namespace unmix {
namespace {

/// The quantiles come from this many runs of rows, spaced evenly.
constexpr Index kQuantileRunCount = 32;
constexpr Index kQuantileRunLength = 16;
/// Repeated rows are dropouts unless they exceed this fraction; then they are the signal's
/// silences.
constexpr double kMaxDropoutFraction = 0.1;

using RowMask = Eigen::Array<bool, Eigen::Dynamic, 1>;

struct InlierBounds {
  Vector median;
  Vector radius;
};

InlierBounds estimate_inlier_bounds(const Recording& recording, double outlier_radius) {
  const Index row_count = std::min(recording.n_samples(), kQuantileRunCount * kQuantileRunLength);
  Matrix subsample(recording.n_channels(), row_count);
  for (Index column = 0; column < row_count; column += kQuantileRunLength) {
    recording.read(column * recording.n_samples() / row_count,
                   view_rows(subsample).slice_columns(
                       column, std::min(kQuantileRunLength, row_count - column)));
  }
  InlierBounds bounds{Vector::Zero(subsample.rows()),
                      Vector::Constant(subsample.rows(), std::numeric_limits<double>::max())};
  for (Index channel = 0; channel < subsample.rows(); ++channel) {
    std::vector<double> values(subsample.row(channel).begin(), subsample.row(channel).end());
    std::erase_if(values, [](double value) { return !std::isfinite(value); });
    if (values.empty()) continue;
    const double median = bounds.median[channel] = select_quantile(values, 0.5);
    for (double& value : values) value = std::abs(value - median);
    // A sparse channel has no scale, and so no outliers.
    if (const double scale = select_quantile(values, 0.8); scale > 0) {
      bounds.radius[channel] = outlier_radius * scale;
    }
  }
  return bounds;
}

/// Adds to two rows of `sums`: the inliers that differ from both neighbours, then the repeated
/// ones. Each row holds the deviations from the medians, then the count.
void accumulate_inliers(const ReadBlock& block, const InlierBounds& bounds, double* sums) {
  const Rows<double> rows = block.rows();
  const Index pair_count = rows.n_columns - 1;
  const auto get_channel = [&](Index channel) {
    return Eigen::Map<const Eigen::ArrayXd>(rows.row(channel), rows.n_columns);
  };
  RowMask is_inlier = RowMask::Ones(rows.n_columns);
  RowMask equals_next = RowMask::Ones(pair_count);
  for (Index channel = 0; channel < rows.n_rows; ++channel) {
    const auto values = get_channel(channel);
    is_inlier = is_inlier && (values - bounds.median[channel]).abs() <= bounds.radius[channel];
    if (!equals_next.any()) continue;
    equals_next = equals_next && values.head(pair_count) == values.tail(pair_count);
  }
  RowMask is_repeated = RowMask::Zero(rows.n_columns);
  is_repeated.head(pair_count) = equals_next;
  is_repeated.tail(pair_count) = is_repeated.tail(pair_count) || equals_next;

  for (const bool repeated : {false, true}) {
    const RowMask mask = is_inlier && is_repeated == repeated;
    if (!mask.any()) continue;
    double* const group_sums = sums + (repeated ? rows.n_rows + 1 : 0);
    for (Index channel = 0; channel < rows.n_rows; ++channel) {
      group_sums[channel] += mask.select(get_channel(channel) - bounds.median[channel], 0).sum();
    }
    group_sums[rows.n_rows] += static_cast<double>(mask.count());
  }
}

std::vector<Range> clip_ranges(const std::vector<Range>& sorted_ranges, Range bounds) {
  std::vector<Range> clipped;
  for (auto range = std::ranges::upper_bound(sorted_ranges, bounds.begin, {}, &Range::end);
       range != sorted_ranges.end() && range->begin < bounds.end; ++range) {
    clipped.push_back({std::max(range->begin, bounds.begin), std::min(range->end, bounds.end)});
  }
  return clipped;
}

}  // namespace

std::optional<Vector> compute_baseline(const Recording& recording, std::vector<Range> included,
                                       double outlier_radius, ThreadPool& thread_pool) {
  if (sum_range_sizes(included) == 0) return std::nullopt;
  const SampleSubset subset(recording, std::move(included));
  const Index channel_count = subset.n_channels();
  const InlierBounds bounds = estimate_inlier_bounds(subset, outlier_radius);
  const BlockPartition blocks(subset.n_samples(), subset.get_cost_per_sample(),
                              BlockPartition::compute_read_tile_size(channel_count));
  const std::vector<double> sums = sum_blocks(
      thread_pool, blocks.get_block_count(), 2 * (channel_count + 1),
      [&](Index block, double* out, Scratch&) {
        blocks.for_each_tile(
            block, [&](Range tile) { accumulate_inliers(ReadBlock(subset, tile), bounds, out); });
      });
  Vector total = Vector::Map(sums.data(), channel_count + 1);
  if (sums.back() > kMaxDropoutFraction * static_cast<double>(subset.n_samples())) {
    total += Vector::Map(sums.data() + channel_count + 1, channel_count + 1);
  }
  if (total[channel_count] == 0) return std::nullopt;
  return Vector(bounds.median + total.head(channel_count) / total[channel_count]);
}

RecordingPtr shift_baselines(const RecordingPtr& recording, std::vector<BaselineShift> shifts) {
  if (shifts.empty()) return recording;
  auto read_shifted = [recording, shifts = std::move(shifts)](Index first, Rows<double> out) {
    recording->read(first, out);
    const Index last = first + out.n_columns;
    const auto get_end = [](const BaselineShift& shift) { return shift.samples.end; };
    for (auto shift = std::ranges::upper_bound(shifts, first, {}, get_end);
         shift != shifts.end() && shift->samples.begin < last; ++shift) {
      const Index begin = std::max(first, shift->samples.begin);
      const Index count = std::min(last, shift->samples.end) - begin;
      for (Index channel = 0; channel < out.n_rows; ++channel) {
        Eigen::Map<Eigen::ArrayXd> values(out.row(channel) + begin - first, count);
        // In this order, a constant channel becomes exactly `to`.
        values = (values - shift->from[channel]) + shift->to[channel];
      }
    }
  };
  return make_recording(recording->info(), std::move(read_shifted),
                        make_locate_function(recording));
}

AlignedFiles align_baselines(const RecordingPtr& recording, const std::vector<Range>& files,
                             std::vector<Range> excluded, ThreadPool& thread_pool) {
  std::ranges::copy(
      find_gaps(*recording, std::vector<double>(recording->n_channels()), thread_pool),
      std::back_inserter(excluded));
  const std::vector<Range> included =
      complement_ranges(std::move(excluded), recording->n_samples());
  std::vector<BaselineShift> shifts;
  Matrix baselines = Matrix::Zero(std::ssize(files), recording->n_channels());
  Vector row_counts = Vector::Zero(std::ssize(files));
  // As a running mean, it is exact for a channel whose baselines are all equal.
  Vector target = Vector::Zero(recording->n_channels());
  double total_row_count = 0;
  for (Index file = 0; file < baselines.rows(); ++file) {
    const std::vector<Range> ranges = clip_ranges(included, files[file]);
    if (sum_range_sizes(ranges) < kMinBaselineSamples) continue;
    const auto baseline = compute_baseline(*recording, ranges, kFitOutlierRadius, thread_pool);
    if (!baseline) continue;
    for (const Range range : ranges) shifts.push_back({range, *baseline, {}});
    baselines.row(file) = *baseline;
    row_counts[file] = static_cast<double>(sum_range_sizes(ranges));
    total_row_count += row_counts[file];
    target += (*baseline - target) * (row_counts[file] / total_row_count);
  }
  for (BaselineShift& shift : shifts) shift.to = target;
  return {shift_baselines(recording, std::move(shifts)),
          row_counts.cwiseSqrt().asDiagonal() * (baselines.rowwise() - target.transpose())};
}

bool have_distinct_baselines(const Matrix& scaled_offsets, const Model& model) {
  // The sources have unit variance, so the product counts standard errors.
  constexpr double kMaxStandardErrors = 5;
  return scaled_offsets.rows() > 0 &&
         scaled_offsets.lazyProduct(model.unmixing.transpose()).cwiseAbs().maxCoeff() >
             kMaxStandardErrors;
}

}  // namespace unmix
