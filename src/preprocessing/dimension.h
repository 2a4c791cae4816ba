#pragma once

#include "preprocessing/rank.h"

namespace unmix {

/// The directions above the noise level, which may differ between channels, as orthonormal rows in
/// the whitened coordinates of `full`. Empty if no direction needs to be dropped.
Matrix find_axes_above_noise(const Backend& backend, const Subspace& full, ThreadPool& thread_pool);

}  // namespace unmix
