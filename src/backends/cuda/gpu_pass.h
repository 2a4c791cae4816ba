// The pass on a GPU: cuBLAS for the products, and one kernel for all element-wise operations.
#pragma once

#include "backends/cuda/gpu_memory.h"
#include "backends/samples.h"

namespace unmix::cuda {

/// Products are summed in the samples' precision over this many samples, and in float64 beyond.
inline constexpr Index kTile = 512;

/// Samples on the GPU, zero-padded to a multiple of `kTile`.
template <class T>
struct GpuTable {
  const T* data;
  Index n_dimensions;
  Index n_samples;
};

/// Reuses its working memory across passes.
class GpuPass {
 public:
  /// Processes samples in chunks of about `chunk_values` values.
  GpuPass(Gpu& gpu, Index chunk_values) : gpu_(gpu), chunk_values_(chunk_values) {}

  /// Computes in U.
  template <class U, class T>
  PassStatistics compute_statistics(const PassRequest& request, GpuTable<T> samples);

  template <class T>
  Matrix compute_covariance(GpuTable<T> samples);

  /// Returns the number of samples per chunk, a multiple of `kTile`.
  [[nodiscard]] Index compute_chunk_size(Index n_rows) const;

 private:
  const Formula* upload_formulas(const PassRequest& request);

  /// sums += a b^T, in row-major order. `a` and `b` have the same `n_samples`.
  template <class T>
  void add_products(GpuTable<T> a, GpuTable<T> b, double* sums);

  Gpu& gpu_;
  Index chunk_values_;
  GpuMemory unmixing_{gpu_}, formulas_{gpu_}, pieces_{gpu_}, warps_{gpu_};
  GpuMemory widened_{gpu_}, sources_{gpu_}, scores_{gpu_}, weights_{gpu_}, squares_{gpu_};
  GpuMemory tiles_{gpu_}, sums_{gpu_}, extrema_{gpu_};
};

}  // namespace unmix::cuda
