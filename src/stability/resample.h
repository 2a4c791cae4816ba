#pragma once

#include <memory>

#include "backends/samples.h"

namespace unmix {

/// A random half of the whitened data, whitened again separately. An estimate varies as much
/// between halves as between bootstrap samples (Shao and Wu 1989), at half the cost, and without
/// duplicate values, which would create spurious density peaks.
struct WhitenedResample {
  std::unique_ptr<Samples> samples{};
  /// From the coordinates of the data to those of `samples`.
  Matrix whitening{};
};

/// The number of consecutive samples that are drawn together: several correlation times.
Index choose_block_length(const Samples& whitened, Resampling resampling, ThreadPool& thread_pool);

WhitenedResample draw_resample(const Samples& whitened, Index block_length, std::uint64_t seed,
                               ThreadPool& thread_pool);

}  // namespace unmix
