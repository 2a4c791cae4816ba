#include "recording/extents.h"

#include <cmath>
#include <limits>

#include "core/thread_pool.h"
#include "recording/read_block.h"

namespace unmix {

std::vector<Extent> find_extents(const Recording& recording, const Execution& execution) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const auto merge_extent = [](Extent& extent, const Extent& other) {
    extent = {std::min(extent.low, other.low), std::max(extent.high, other.high),
              std::min(extent.first_missing, other.first_missing)};
  };
  ThreadPool thread_pool(execution);
  const Extent empty_extent{kInfinity, -kInfinity, recording.n_samples()};
  std::vector extents(thread_pool.size(), std::vector(recording.n_channels(), empty_extent));
  const Chunks blocks(recording);
  thread_pool.run_tasks(blocks.size(), [&](Index index, int worker) {
    const ReadBlock block(recording, blocks[index]);
    for (Index channel = 0; channel < recording.n_channels(); ++channel) {
      Extent extent = empty_extent;
      for (Index sample = 0; sample < block.rows().n_columns; ++sample) {
        const double value = block.at(channel, sample);
        merge_extent(extent, std::isfinite(value) ? Extent{value, value, empty_extent.first_missing}
                                                  : Extent{empty_extent.low, empty_extent.high,
                                                           blocks[index].begin + sample});
      }
      merge_extent(extents[worker][channel], extent);
    }
  });
  for (const std::vector<Extent>& part : extents) {
    for (std::size_t channel = 0; channel < part.size(); ++channel) {
      merge_extent(extents.front()[channel], part[channel]);
    }
  }
  return extents.front();
}

double compute_max_magnitude(const std::vector<Extent>& extents) {
  double peak = 0;
  for (const Extent& extent : extents) peak = std::max({peak, -extent.low, extent.high});
  return peak;
}

}  // namespace unmix
