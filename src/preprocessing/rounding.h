#pragma once

#include "preprocessing/channel_statistics.h"

namespace unmix {

/// For each channel, the variance of the quantisation error of its stored values: integers, a few
/// decimals or significant digits, or float32. The step is from the header, or else estimated.
Vector estimate_rounding_variances(const Recording& recording, const ChannelStatistics& statistics,
                                   ThreadPool& thread_pool);

}  // namespace unmix
