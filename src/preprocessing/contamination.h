// Corrupt rows that are too many for a 99.5% quantile to exclude.
#pragma once

#include "preprocessing/channel_statistics.h"

namespace unmix {

/// A cheap necessary condition for contamination: some channel's standard deviation is far above
/// its median absolute deviation.
bool has_inflated_variance(const ChannelStatistics& statistics);

struct SamplePartition {
  Matrix inliers;
  Matrix outliers;
};

/// Splits the columns of `sample` at a gap in their robust distances that is too wide for any
/// source's tail. Without such a gap there are no outliers.
SamplePartition partition_sample(const Matrix& sample, ThreadPool& thread_pool);

}  // namespace unmix
