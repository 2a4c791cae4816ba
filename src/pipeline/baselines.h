// The baseline of a file is the mean of each of its channels. It usually differs between files, and
// a fit to high-passed data does not estimate it.
#pragma once

#include <optional>
#include <vector>

#include "core/thread_pool.h"
#include "unmix/model.h"

namespace unmix {

/// The mean of fewer samples has a standard error above 0.18 standard deviations.
inline constexpr Index kMinBaselineSamples = 30;

/// Outlier radii for `compute_baseline`, in units of a channel's 80th percentile of absolute
/// deviation. A fit needs only the same statistic of each file, so it takes the more robust one.
inline constexpr double kFitOutlierRadius = 5;
/// Includes blinks and heartbeats, so that the baseline of ordinary data is its exact mean.
inline constexpr double kApplyOutlierRadius = 50;

/// The mean of the `included` rows, without missing values, dropouts and outliers. Unlike a median
/// of each channel it lies in the span of the data, so subtracting it can't raise the rank.
/// Empty if no row remains.
std::optional<Vector> compute_baseline(const Recording& recording, std::vector<Range> included,
                                       double outlier_radius, ThreadPool& thread_pool);

struct BaselineShift {
  Range samples;
  Vector from;
  Vector to;
};

/// x - from + to in the samples of each shift. `shifts` are sorted and disjoint.
RecordingPtr shift_baselines(const RecordingPtr& recording, std::vector<BaselineShift> shifts);

struct AlignedFiles {
  RecordingPtr recording;
  /// Files x channels: how far each was moved, times the square root of its sample count.
  Matrix scaled_offsets;
};

/// Moves the baseline of each of `files` to their weighted mean. The `excluded` samples and gaps of
/// zeros keep their values, so that screening and filters still find those gaps.
AlignedFiles align_baselines(const RecordingPtr& recording, const std::vector<Range>& files,
                             std::vector<Range> excluded, ThreadPool& thread_pool);

/// Whether the offset of some source in some file is beyond the sampling error of a mean.
bool have_distinct_baselines(const Matrix& scaled_offsets, const Model& model);

}  // namespace unmix
