#pragma once

#include "preprocessing/channel_statistics.h"
#include "unmix/fit.h"

namespace unmix {

/// Whether whitening needs the covariance matrix. Very wide data is cheaper to read a few times.
bool needs_covariance(const Recording& recording, const Preparation& preparation);

/// Computes the whitening that `preparation` specifies. Adds findings on the rank to `findings`.
Whitening compute_whitening(const Backend& recording, const ChannelStatistics& statistics,
                            const Preparation& preparation, ThreadPool& thread_pool,
                            std::vector<Finding>& findings);

/// Whether rounding error in the covariance leaves the whitened data measurably non-white.
bool is_ill_conditioned(const Whitening& whitening, const ChannelStatistics& statistics);

}  // namespace unmix
