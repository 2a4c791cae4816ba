// The library's interface to a GPU. runtime.cu implements it with CUDA, in a module that is loaded
// on demand; the tests implement it with host loops. Device arrays are sample-major.
#pragma once

#include <memory>
#include <variant>

#include "kernels/nonlinearity.h"

namespace unmix::cuda {

/// c = op(a) op(b) for each of `n_batches`, in BLAS's column-major convention, with contiguous
/// columns and batches. c is n_rows x n_columns.
template <class T>
struct Product {
  const T* a;
  bool transposes_a;
  const T* b;
  bool transposes_b;
  T* c;
  Index n_rows;
  Index n_columns;
  Index n_terms;
  Index n_batches;
};

// The kernels. Each runs `n_threads` threads without synchronisation; kernels.h has their bodies.

/// Converts the panels of a `PanelStore` to sample-major order, with one thread per value.
template <class T>
struct Unpack {
  Index n_threads;
  Index n_dimensions;
  const T* panels;
  T* out;
};

/// Copies the samples at `indices`, or the leading samples if it is null, with one thread per
/// value.
template <class From, class To>
struct Gather {
  Index n_threads;
  Index n_dimensions;
  const From* samples;
  const Index* indices;
  To* out;
};

/// A `Nonlinearity` whose table is on the GPU.
struct Formula {
  Nonlinearity::Kind kind;
  double a;
  const PiecewiseCubic* pieces;
};

/// The element-wise operations of a pass. Each thread processes one source, with a stride of
/// n_threads / n_sources samples. Operations whose pointer is null are skipped.
template <class T>
struct Score {
  Index n_threads;
  Index n_sources;
  Index n_samples;
  Index n_padded;  ///< Outputs in [n_samples, n_padded) are zero.
  const T* sources;
  const Formula* formulas;  ///< One for each source, like `warps`.
  const Warp* warps;
  bool weighs_by_slope;  ///< If false, the weight is the squared score.
  T* scores;
  T* weights;
  T* squares;
  double* means;  ///< Accumulates the losses, then the slopes, then the squared scores.
  double* counts;
  /// Accumulates the `to_order_key` of each source's maximum, then of each negated minimum.
  unsigned long long* extrema;
};

/// Adds `n_tiles` arrays of `size` values to `sums`, in float64. `n_threads` is a multiple of
/// `size`.
template <class T>
struct AddTiles {
  Index n_threads;
  Index size;
  Index n_tiles;
  const T* tiles;
  double* sums;
};

using Kernel = std::variant<Unpack<float>, Unpack<double>, Gather<float, float>,
                            Gather<float, double>, Gather<double, double>, Score<float>,
                            Score<double>, AddTiles<float>, AddTiles<double>>;

/// Calls take effect in order. Only `release_memory` is thread-safe. Failures throw `Error`.
class Gpu {
 public:
  virtual ~Gpu() = default;

  /// Returns null if the device is out of memory.
  virtual void* allocate_memory(Index n_bytes) = 0;
  virtual void release_memory(void* memory) noexcept = 0;
  virtual Index get_free_bytes() = 0;

  virtual void clear_memory(void* memory, Index n_bytes) = 0;
  virtual void copy_to_device(void* to, const void* from, Index n_bytes) = 0;
  virtual void copy_to_host(void* to, const void* from, Index n_bytes) = 0;

  virtual void multiply_matrices(const Product<float>& product) = 0;
  virtual void multiply_matrices(const Product<double>& product) = 0;
  virtual void launch_kernel(const Kernel& kernel) = 0;
};

/// Opens the calling thread's current CUDA device. Throws an `OptionError` that names the missing
/// requirement.
std::shared_ptr<Gpu> open_gpu();

}  // namespace unmix::cuda

/// The module's only entry point. The caller owns the result. Throws `Error` if there is no usable
/// GPU.
extern "C" unmix::cuda::Gpu* unmix_new_gpu();
