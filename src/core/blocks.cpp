#include "core/blocks.h"

#include <algorithm>
#include <bit>

namespace unmix {
namespace {

constexpr Index kMaxBlocks = 128;
constexpr Index kMinBlockWork = 1'000'000;   // About ten microseconds.
constexpr Index kTargetBlockSamples = 1536;  // Amortises the zeroing and adding of sums.
constexpr Index kMinBlockSamples = 384;

Index count_blocks(Index n_samples, Index work_per_sample) {
  const Index by_samples =
      std::max(n_samples / kTargetBlockSamples, std::min<Index>(n_samples / kMinBlockSamples, 2));
  const Index by_work = n_samples * work_per_sample / kMinBlockWork;
  // A power of two divides evenly among the usual numbers of cores.
  const Index count = std::clamp<Index>(std::min(by_samples, by_work), 1, kMaxBlocks);
  return static_cast<Index>(std::bit_floor(static_cast<std::size_t>(count)));
}

}  // namespace

BlockPartition::BlockPartition(Index n_samples, Index work_per_sample, Index tile_size)
    : n_samples_(n_samples),
      n_panels_(divide_up(n_samples, kPanel)),
      tile_size_(std::clamp(n_panels_ * kPanel, kPanel, round_up(tile_size, kPanel))),
      count_(count_blocks(n_samples, work_per_sample)) {}

Index BlockPartition::compute_read_tile_size(Index n_channels) {
  if (n_channels > 4096) return kPanel;
  return std::clamp<Index>(round_up(4096 / std::max<Index>(n_channels, 1), kPanel), 256, 1024);
}

std::vector<double> sum_blocks(ThreadPool& thread_pool, Index n_blocks, Index n_sums,
                               const BlockAccumulator& add_block) {
  // Blocks run in batches, to bound the memory of their partial sums.
  constexpr Index kMaxBatchSums = Index{1} << 19;
  constexpr Index kSumsPerTask = Index{1} << 13;
  const Index n_workers = std::min(thread_pool.size(), 8);
  const Index max_batch_size = kMaxBatchSums / std::max<Index>(n_sums, 1) / n_workers * n_workers;
  const Index batch_size = std::min(n_blocks, std::max(max_batch_size, n_workers));
  const Rows<double> partial =
      thread_pool.acquire_shared_scratch().allocate_tile<double>(batch_size, n_sums);

  std::vector<double> total(static_cast<std::size_t>(n_sums));
  for (Index first = 0; first < n_blocks; first += batch_size) {
    const Index n_running = std::min(batch_size, n_blocks - first);
    thread_pool.run_tasks(n_running, [&](Index slot, int worker) {
      std::fill_n(partial.row(slot), n_sums, 0.0);
      add_block(first + slot, partial.row(slot), thread_pool.acquire_scratch(worker));
    });
    thread_pool.parallel_for(divide_up(n_sums, kSumsPerTask), 16 * n_sums * n_running,
                             [&, sums = total.data()](Index task, int) {
                               const Index end = std::min((task + 1) * kSumsPerTask, n_sums);
                               for (Index slot = 0; slot < n_running; ++slot) {
                                 const double* from = partial.row(slot);
                                 for (Index k = task * kSumsPerTask; k < end; ++k)
                                   sums[k] += from[k];
                               }
                             });
  }
  return total;
}

}  // namespace unmix
