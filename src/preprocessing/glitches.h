#pragma once

#include "preprocessing/channel_statistics.h"
#include "preprocessing/robust_metric.h"
#include "unmix/fit.h"

namespace unmix {

/// The outlying rows that are not part of the signal: sentinels, clicks and typing errors, but not
/// heartbeats, blinks or the tails of a heavy-tailed source.
///
/// `peaks` is the output of `store_samples` for `whitening`. It bounds each row's robust distance,
/// so only a few rows have to be read again.
std::vector<Range> find_glitches(const Backend& backend, const ChannelStatistics& statistics,
                                 const Whitening& whitening, const std::vector<double>& peaks,
                                 ThreadPool& thread_pool);

}  // namespace unmix
