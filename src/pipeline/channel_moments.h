#pragma once

#include <vector>

#include "unmix/recording.h"

namespace unmix {

/// The moments of one channel, over the rows that are finite in all channels.
struct ChannelMoments {
  double variance = 0;
  /// The correlation with the last channel; 0 if either is constant.
  double correlation = 0;
};

/// Uses one pass. The result is bitwise identical for any thread count.
std::vector<ChannelMoments> compute_channel_moments(const Recording& recording,
                                                    const std::vector<Range>& leave_out,
                                                    const Execution& execution);

}  // namespace unmix
