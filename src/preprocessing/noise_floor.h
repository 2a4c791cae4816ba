#pragma once

#include "preprocessing/rank.h"

namespace unmix {

/// The number of weakest directions of `subspace` that hold only rounding noise, for data whose
/// rounding step is unknown because it was filtered after rounding.
Index count_noise_floor_directions(const Backend& backend, const ChannelStatistics& statistics,
                                   const Subspace& subspace, ThreadPool& thread_pool);

}  // namespace unmix
