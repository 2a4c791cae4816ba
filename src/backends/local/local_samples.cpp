#include "backends/local/local_samples.h"

#include <algorithm>
#include <limits>

#include "backends/local/tile_pass.h"
#include "backends/local/tile_reader.h"
#include "core/blocks.h"
#include "kernels/products.h"
#include "kernels/rowwise.h"
#include "linalg/kernel_adapters.h"

namespace unmix {
namespace {

// A larger selection of in-memory samples is not copied: every pass gathers it tile by tile.
constexpr Index kMaxCopyBytes = Index{32} << 20;
constexpr Index kCopyTile = 512;

/// The minimum and maximum of each source, per block.
class BlockExtrema {
 public:
  BlockExtrema(Index n_blocks, Index n_sources)
      : minima_(Matrix::Constant(n_blocks, n_sources, std::numeric_limits<double>::infinity())),
        maxima_(-minima_) {}

  template <class T>
  void add_tile(Index block, Rows<T> sources) {
    for (Index row = 0; row < minima_.cols(); ++row) {
      kernels::update_min_max(std::span<const T>(sources.row(row), sources.n_columns),
                              minima_(block, row), maxima_(block, row));
    }
  }

  void write_totals(PassStatistics& sums) const {
    sums.minimum = minima_.colwise().minCoeff();
    sums.maximum = maxima_.colwise().maxCoeff();
  }

 private:
  Matrix minima_;
  Matrix maxima_;
};

class CovarianceRequest final : public TypedRequest<CovarianceRequest> {
 public:
  explicit CovarianceRequest(Index dimension_count) : size_(dimension_count) {}

  [[nodiscard]] std::string_view get_name() const override { return "the covariance"; }
  [[nodiscard]] Index get_sum_count() const override { return size_ * size_; }
  [[nodiscard]] Index estimate_work_per_sample() const override { return size_ * size_ / 2; }

  template <class T>
  void add_tile(Panels<const T> tile, double* sums) const {
    kernels::add_row_products(tile, tile, {sums, size_, size_, size_},
                              kernels::MatrixStructure::lower_triangular);
  }

  [[nodiscard]] Matrix make_result(std::span<const double> sums, Index sample_count) const {
    return compute_symmetric_mean(sums, size_, sample_count);
  }

 private:
  Index size_;
};

template <class T>
class LocalSamples : public Samples {
 public:
  LocalSamples(StorePtr store, SelectionView view)
      : store_(std::move(store)), view_(std::move(view)) {}

  [[nodiscard]] Index get_sample_count() const override { return view_.size(); }
  [[nodiscard]] Index get_dimension_count() const override {
    return store_->get_shape().n_dimensions;
  }
  [[nodiscard]] Precision get_precision() const override { return store_->get_shape().precision; }

  PassStatistics compute_statistics(const PassRequest& request,
                                    ThreadPool& thread_pool) const override {
    return request.precision == Precision::float64 ? run_pass<double>(request, thread_pool)
                                                   : run_pass<T>(request, thread_pool);
  }

  Matrix compute_covariance(ThreadPool& thread_pool) const override {
    return compute_result(CovarianceRequest(get_dimension_count()), thread_pool);
  }

  std::unique_ptr<Samples> select_subset(const Selection& selection,
                                         ThreadPool& thread_pool) const override {
    SelectionView view = view_.with_selection(selection);
    if (should_copy(selection, view.size()))
      return make_local_samples(copy_view(*store_, view, thread_pool));
    return std::make_unique<LocalSamples>(store_, std::move(view));
  }

  [[nodiscard]] Matrix gather_values(const Selection& selection) const override {
    const SelectionView view = view_.with_selection(selection);
    const Index count = view.size();
    Matrix values(get_dimension_count(), round_up(count, kPanel));
    Scratch scratch;
    TileReader<T>(*store_, view, scratch, kCopyTile)
        .copy_samples({0, count}, to_panels(view_rows(values)));
    if (values.cols() == count) return values;
    return values.leftCols(count);
  }

 private:
  std::vector<double> sum_tiles(const TileRequest& request,
                                ThreadPool& thread_pool) const override {
    const BlockPartition blocks(get_sample_count(), request.estimate_work_per_sample(), 512);
    const auto add_block = [&](Index block, double* sums, Scratch& scratch) {
      const Rows<T> staging =
          scratch.allocate_tile<T>(get_dimension_count(), blocks.get_tile_size());
      const TileReader<T> reader(*store_, view_, scratch, blocks.get_tile_size());
      blocks.for_each_tile(block, [&](Range range) {
        request.accumulate_tile(reader.read_tile(range, staging), sums);
      });
    };
    return sum_blocks(thread_pool, blocks.get_block_count(), request.get_sum_count(), add_block);
  }

  [[nodiscard]] bool should_copy(const Selection& selection, Index count) const {
    // Each pass over a stratified selection would read the entire file, while a half selection
    // reads little more than it uses.
    if (!store_->is_in_memory()) return selection.kind != Selection::Kind::half;
    const Index n_bytes =
        StoreShape{get_dimension_count(), count, get_precision()}.get_byte_count();
    // The first subsample grows with the square of the dimension, as the solver's matrices do.
    const Index max_bytes = kMaxCopyBytes + 320 * get_dimension_count() * get_dimension_count();
    return n_bytes <= max_bytes &&
           (!store_->get_budget() || store_->get_budget()->can_reserve(n_bytes));
  }

  template <class U>
  PassStatistics run_pass(const PassRequest& request, ThreadPool& thread_pool) const {
    const TilePass<U> pass(request);
    const BlockPartition blocks(get_sample_count(),
                                pass.has_custom_function() ? 0 : pass.estimate_work_per_sample(),
                                pass.get_tile_size());
    BlockExtrema extrema(blocks.get_block_count(),
                         request.with_extrema ? request.unmixing.rows() : 0);
    const auto add_block = [&](Index block, double* sums, Scratch& scratch) {
      const auto tiles = pass.allocate_tiles(scratch, blocks.get_tile_size());
      const Rows<U> staging =
          scratch.allocate_tile<U>(get_dimension_count(), blocks.get_tile_size());
      const TileReader<T> reader(*store_, view_, scratch, blocks.get_tile_size());
      blocks.for_each_tile(block, [&](Range range) {
        pass.accumulate_tile(reader.read_tile(range, staging), range.size(), tiles, sums);
        extrema.add_tile(block, tiles.sources.slice_columns(0, range.size()));
      });
    };
    PassStatistics sums = pass.to_statistics(
        sum_blocks(thread_pool, blocks.get_block_count(), pass.get_sum_count(), add_block),
        get_sample_count());
    extrema.write_totals(sums);
    return sums;
  }

  StorePtr store_;
  SelectionView view_;
};

}  // namespace

std::unique_ptr<Samples> make_local_samples(StorePtr store,
                                            const std::vector<Selection>& selections) {
  SelectionView view(store->get_shape().n_samples, selections);
  return visit_precision_type(
      store->get_shape().precision, [&]<class T>(T) -> std::unique_ptr<Samples> {
        return std::make_unique<LocalSamples<T>>(std::move(store), std::move(view));
      });
}

StorePtr copy_view(const PanelStore& store, const SelectionView& view, ThreadPool& thread_pool) {
  const StoreShape shape{store.get_shape().n_dimensions, view.size(), store.get_shape().precision};
  auto copy = std::make_shared<PanelStore>(shape, store.get_budget());
  const BlockPartition blocks(shape.n_samples, 64 * shape.n_dimensions, kCopyTile);
  visit_precision_type(shape.precision, [&]<class T>(T) {
    thread_pool.run_tasks(blocks.get_block_count(), [&](Index block, int worker) {
      Scratch& scratch = thread_pool.acquire_scratch(worker);
      const TileReader<T> reader(store, view, scratch, kCopyTile);
      std::byte* staging = copy->allocate_staging(scratch, kCopyTile);
      blocks.for_each_tile(block, [&](Range range) {
        copy->write<T>(range, staging, [&](Panels<T> out) { reader.copy_samples(range, out); });
      });
    });
  });
  return copy;
}

}  // namespace unmix
