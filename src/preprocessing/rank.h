#pragma once

#include <vector>

#include "preprocessing/channel_statistics.h"

namespace unmix {

/// The directions that hold more than rounding noise, in white coordinates.
struct Subspace {
  Matrix whitening{};    ///< rank x channels
  Matrix dewhitening{};  ///< channels x rank
  /// The channels with a weight in a dropped direction.
  std::vector<Index> dependent_channels{};
  bool has_average_reference = false;
};

/// Works on the correlations, so that the channels' units do not matter. Constant channels get
/// weights of zero. At full rank it needs no eigenvectors, and the whitening is triangular.
Subspace find_signal_subspace(const Backend& backend, const ChannelStatistics& statistics,
                              const Vector& rounding_variances, ThreadPool& thread_pool);

}  // namespace unmix
