#include "backends/local/store.h"

#include "backends/local/local_samples.h"
#include "core/blocks.h"
#include "kernels/products.h"
#include "kernels/rowwise.h"
#include "linalg/kernel_adapters.h"

namespace unmix {
namespace {

/// Passes each tile of weights (x - mean) to `write_tile(range, tile, max_squared_norms)`, and
/// returns those norms. `make_writer(scratch, tile_size)` creates the `write_tile` of each block.
template <class WriterFactory>
std::vector<double> whiten_tiles(const Recording& recording, const Vector& mean,
                                 const Matrix& weights, ThreadPool& thread_pool,
                                 const WriterFactory& make_writer) {
  const Index n_channels = recording.n_channels();
  const auto shape = detect_structure(weights);
  std::vector<double> peaks(divide_up(recording.n_samples(), kPanel));
  const BlockPartition blocks(recording.n_samples(), n_channels * (64 + weights.rows()),
                              BlockPartition::compute_read_tile_size(n_channels));
  thread_pool.run_tasks(blocks.get_block_count(), [&](Index block, int worker) {
    Scratch& scratch = thread_pool.acquire_scratch(worker);
    const Rows<double> input_buffer =
        scratch.allocate_tile<double>(n_channels, blocks.get_tile_size());
    const Rows<double> whitened_buffer =
        scratch.allocate_tile<double>(weights.rows(), blocks.get_tile_size());
    const auto write_tile = make_writer(scratch, blocks.get_tile_size());
    blocks.for_each_tile(block, [&](Range range) {
      const Rows<double> tile = input_buffer.slice_columns(0, range.size());
      const Panels<double> product = to_panels(whitened_buffer.slice_columns(0, range.size()));
      recording.read(range.begin, tile);
      kernels::centre_tile(tile, mean.data());
      kernels::multiply_matrices(view_rows(weights), to_panels(tile), product, shape);
      write_tile(range, product, &peaks[range.begin / kPanel]);
    });
  });
  return peaks;
}

}  // namespace

std::vector<double> compute_max_squared_norms(const Recording& recording, const Vector& mean,
                                              const Matrix& weights, ThreadPool& thread_pool) {
  return whiten_tiles(recording, mean, weights, thread_pool, [](Scratch&, Index) {
    return [](Range, Panels<double> tile, double* max_squared_norms) {
      kernels::store_tile(tile, tile, max_squared_norms);
    };
  });
}

std::vector<double> fill_store(PanelStore& store, const Recording& recording, const Vector& mean,
                               const Matrix& weights, ThreadPool& thread_pool) {
  return whiten_tiles(recording, mean, weights, thread_pool,
                      [&](Scratch& scratch, Index tile_size) {
                        return [&store, staging = store.allocate_staging(scratch, tile_size)](
                                   Range range, Panels<double> tile, double* max_squared_norms) {
                          visit_precision_type(store.get_shape().precision, [&]<class T>(T) {
                            store.write<T>(range, staging, [&](Panels<T> out) {
                              kernels::store_tile(tile, out, max_squared_norms);
                            });
                          });
                        };
                      });
}

StoredSamples store_samples(const Recording& recording, const Vector& mean, const Matrix& weights,
                            const Preparation& preparation, ThreadPool& thread_pool) {
  const StoreShape shape{weights.rows(), recording.n_samples(), preparation.precision};
  const auto store = std::make_shared<PanelStore>(
      shape, std::make_shared<MemoryBudget>(preparation.memory, shape.n_dimensions,
                                            shape.get_byte_count()));
  std::vector<double> max_squared_norms = fill_store(*store, recording, mean, weights, thread_pool);
  return {make_local_samples(store), std::move(max_squared_norms), store};
}

}  // namespace unmix
