#pragma once

#include "preprocessing/channel_statistics.h"

namespace unmix {

/// The channels whose minimum or maximum occurs far more often than the neighbouring values, as
/// after clipping or at a detection limit.
std::vector<Index> find_saturated_channels(const ChannelStatistics& statistics,
                                           ThreadPool& thread_pool);

/// Whether a channel that is not constant has one value in at least 4% of its rows.
bool has_frequent_value(const ChannelStatistics& statistics);

}  // namespace unmix
