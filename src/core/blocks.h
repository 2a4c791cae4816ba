// Sums over samples that are bit-identical for any number of threads: the partition into blocks
// does not depend on the thread count, and the blocks' sums are added in order.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/thread_pool.h"

namespace unmix {

/// Partitions samples into blocks, one per task, and blocks into tiles that fit the cache. Both
/// begin at multiples of `kPanel`.
class BlockPartition {
 public:
  /// `work_per_sample` is the approximate number of multiply-adds. A small value or 0 gives one
  /// block, which runs on the calling thread.
  BlockPartition(Index n_samples, Index work_per_sample, Index tile_size);

  /// The tile size for rows of float64 that are read from a recording.
  static Index compute_read_tile_size(Index n_channels);

  [[nodiscard]] Index get_block_count() const { return count_; }
  [[nodiscard]] Index get_tile_size() const { return tile_size_; }

  /// Calls `visit(Range)` for each tile of a block, in order.
  template <class Visitor>
  void for_each_tile(Index block, const Visitor& visit) const {
    const Index first = n_panels_ * block / count_;
    const Index n_panels = n_panels_ * (block + 1) / count_ - first;
    const Index n_tiles = divide_up(n_panels * kPanel, tile_size_);
    for (Index tile = 0; tile < n_tiles; ++tile) {
      const Index end = (first + n_panels * (tile + 1) / n_tiles) * kPanel;
      visit(Range{(first + n_panels * tile / n_tiles) * kPanel, std::min(end, n_samples_)});
    }
  }

 private:
  Index n_samples_;
  Index n_panels_;
  Index tile_size_;
  Index count_;
};

/// Adds the contribution of `block` to `sums`, which is zero-initialised.
using BlockAccumulator = std::function<void(Index block, double* sums, Scratch& scratch)>;

std::vector<double> sum_blocks(ThreadPool& thread_pool, Index n_blocks, Index n_sums,
                               const BlockAccumulator& add_block);

}  // namespace unmix
