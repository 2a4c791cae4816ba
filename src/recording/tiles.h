// Tile-wise iteration over a recording, in float32 or float64.
#pragma once

#include <algorithm>

#include "core/blocks.h"
#include "unmix/recording.h"

namespace unmix {

/// The cost of copying one value, in the multiply-add units of `Recording::work_per_sample`.
inline constexpr Index kCopyCost = 16;

inline void read_recording_tile(const Recording& recording, Index first, Rows<double> out) {
  recording.read(first, out);
}

inline void read_recording_tile(const Recording& recording, Index first, Rows<float> out) {
  recording.read_floats(first, out);
}

/// Calls `visit(Range)` in parallel for sample ranges that cover `recording`, sized for reading.
template <class Visitor>
void parallel_for_samples(const Recording& recording, ThreadPool& thread_pool,
                          const Visitor& visit) {
  const Index work = recording.get_cost_per_sample() + kCopyCost * recording.n_channels();
  const BlockPartition blocks(recording.n_samples(), work, 8192);
  thread_pool.parallel_for(blocks.get_block_count(), work * recording.n_samples(),
                           [&](Index block, int) { blocks.for_each_tile(block, visit); });
}

/// Calls `visit(sample offset, tile)` with a buffer of `n_rows` rows for each consecutive sample
/// range. Rows are padded with finite values to a multiple of `kPanel`.
template <class T, class Visitor>
void for_each_tile(Index n_rows, Index n_samples, const Visitor& visit) {
  constexpr Index kCachedValues = 1 << 15;  // A few tiles of this size fit in the L2 cache.
  const Index max_cached_samples =
      round_up(divide_up(kCachedValues, std::max<Index>(n_rows, 1)), kPanel);
  const Index step =
      std::min({BlockPartition::compute_read_tile_size(n_rows), max_cached_samples, n_samples});
  const auto buffer = Buffer<T>::make_tile(n_rows, step);
  for (Index offset = 0; offset < n_samples; offset += step) {
    const Rows<T> tile = buffer.get_rows().slice_columns(0, std::min(step, n_samples - offset));
    for (Index row = 0; row < n_rows && tile.n_columns % kPanel != 0; ++row) {
      std::fill(tile.row(row) + tile.n_columns, tile.row(row) + round_up(tile.n_columns, kPanel),
                0);
    }
    visit(offset, tile);
  }
}

}  // namespace unmix
