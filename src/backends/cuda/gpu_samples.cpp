#include "backends/cuda/gpu_samples.h"

#include <mutex>

#include "backends/cuda/cross_check.h"
#include "backends/cuda/gpu_pass.h"
#include "backends/local/local_samples.h"

namespace unmix::cuda {
namespace {

/// Owns what a `GpuTable` points to.
template <class T>
struct OwnedTable {
  OwnedTable(Gpu& gpu, Index n_dimensions, Index n_samples)
      : memory(gpu),
        table{memory.allocate_zeros<T>(n_dimensions * round_up(n_samples, kTile)), n_dimensions,
              n_samples} {}

  GpuMemory memory;
  GpuTable<T> table;
};

template <class T>
using TablePtr = std::unique_ptr<const OwnedTable<T>>;

/// The state shared by the samples of a fit and their selections. `mutex` guards it.
template <class T>
struct Workspace {
  Workspace(std::shared_ptr<Gpu> device, Index chunk_values, std::unique_ptr<Samples> cpu_samples)
      : gpu(std::move(device)), pass(*gpu, chunk_values), check(std::move(cpu_samples)) {}

  TablePtr<T> upload_store(const PanelStore& store, ThreadPool& thread_pool) {
    const auto [n_dimensions, n_samples, precision] = store.get_shape();
    auto copy = std::make_unique<OwnedTable<T>>(*gpu, n_dimensions, n_samples);
    const Index step = pass.compute_chunk_size(n_dimensions);
    Scratch scratch;
    std::byte* staging = store.allocate_staging(scratch, step);
    GpuMemory panels(*gpu);
    for (Index first = 0; first < n_samples; first += step) {
      thread_pool.throw_if_stop_requested();
      const Range range{first, std::min(first + step, n_samples)};
      const T* uploaded = panels.upload_values(store.read<T>(range, staging).data,
                                               round_up(range.size(), kPanel) * n_dimensions);
      gpu->launch_kernel(Unpack<T>{range.size() * n_dimensions, n_dimensions, uploaded,
                                   copy->memory.template data<T>() + first * n_dimensions});
    }
    return copy;
  }

  TablePtr<T> gather_samples(GpuTable<T> from, const Selection& selection) {
    const std::vector<Index> indices = selection.compute_indices(from.n_samples);
    const Index count = std::ssize(indices);
    auto copy = std::make_unique<OwnedTable<T>>(*gpu, from.n_dimensions, count);
    gpu->launch_kernel(Gather<T, T>{count * from.n_dimensions, from.n_dimensions, from.data,
                                    device_indices.upload_values(indices.data(), count),
                                    copy->memory.template data<T>()});
    return copy;
  }

  PassStatistics run_pass(const PassRequest& request, GpuTable<T> samples) {
    return request.precision == Precision::float64
               ? pass.compute_statistics<double>(request, samples)
               : pass.compute_statistics<T>(request, samples);
  }

  std::shared_ptr<Gpu> gpu;
  std::mutex mutex;
  GpuPass pass;
  GpuMemory device_indices{*gpu};
  CrossCheck check;
  TablePtr<T> checked_sample;
};

template <class T>
class GpuSamples : public Samples {
 public:
  GpuSamples(std::shared_ptr<Workspace<T>> workspace, TablePtr<T> samples)
      : workspace_(std::move(workspace)), samples_(std::move(samples)) {}

  [[nodiscard]] Index get_sample_count() const override { return samples_->table.n_samples; }
  [[nodiscard]] Index get_dimension_count() const override { return samples_->table.n_dimensions; }
  [[nodiscard]] Precision get_precision() const override {
    return std::is_same_v<T, float> ? Precision::float32 : Precision::float64;
  }

  PassStatistics compute_statistics(const PassRequest& request,
                                    ThreadPool& thread_pool) const override {
    thread_pool.throw_if_stop_requested();
    Workspace<T>& workspace = *workspace_;
    const std::scoped_lock lock(workspace.mutex);
    if (workspace.check.is_unchecked(request)) {
      workspace.check.compare_statistics(
          request, workspace.run_pass(request, workspace.checked_sample->table), thread_pool);
    }
    return workspace.run_pass(request, samples_->table);
  }

  Matrix compute_covariance(ThreadPool& thread_pool) const override {
    thread_pool.throw_if_stop_requested();
    const std::scoped_lock lock(workspace_->mutex);
    return workspace_->pass.compute_covariance(samples_->table);
  }

  std::unique_ptr<Samples> select_subset(const Selection& selection,
                                         ThreadPool& /*team*/) const override {
    const std::scoped_lock lock(workspace_->mutex);
    return std::make_unique<GpuSamples>(workspace_,
                                        workspace_->gather_samples(samples_->table, selection));
  }

  [[nodiscard]] Matrix gather_values(const Selection& selection) const override {
    const std::scoped_lock lock(workspace_->mutex);
    const TablePtr<T> gathered = workspace_->gather_samples(samples_->table, selection);
    const Index count = gathered->table.n_samples;
    const std::vector<T> values =
        gathered->memory.template download_values<T>(get_dimension_count() * count);
    return Eigen::Map<const Eigen::MatrixX<T>>(values.data(), get_dimension_count(), count)
        .template cast<double>();
  }

 private:
  std::shared_ptr<Workspace<T>> workspace_;
  TablePtr<T> samples_;
};

}  // namespace

std::unique_ptr<Samples> make_gpu_samples(std::shared_ptr<Gpu> gpu, const StorePtr& store,
                                          ThreadPool& thread_pool, Index chunk_values) {
  return visit_precision_type(
      store->get_shape().precision, [&]<class T>(T) -> std::unique_ptr<Samples> {
        const SelectionView sample(store->get_shape().n_samples, {CrossCheck::get_selection()});
        const auto workspace = std::make_shared<Workspace<T>>(
            std::move(gpu), chunk_values,
            make_local_samples(copy_view(*store, sample, thread_pool)));
        TablePtr<T> samples = workspace->upload_store(*store, thread_pool);
        workspace->checked_sample =
            workspace->gather_samples(samples->table, CrossCheck::get_selection());
        workspace->check.compare_covariance(
            workspace->pass.compute_covariance(workspace->checked_sample->table), thread_pool);
        return std::make_unique<GpuSamples<T>>(workspace, std::move(samples));
      });
}

}  // namespace unmix::cuda
