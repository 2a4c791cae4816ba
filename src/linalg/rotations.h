// Orthogonal matrices, computed with matrix products only, so that they run on the SIMD kernels.
#pragma once

#include "linalg/linalg.h"

namespace unmix {

/// exp(antisymmetric), to about 1e-11.
Matrix compute_rotation_exponential(const Matrix& antisymmetric, ThreadPool* thread_pool = nullptr);

/// The orthonormal rows closest to those of W, which is square or wide: (W W^T)^(-1/2) W.
Matrix compute_polar_factor(const Matrix& rows, ThreadPool* thread_pool = nullptr);

/// A faster `compute_polar_factor` in float32, accurate to about 1e-4.
Matrix approximate_polar_factor(const Matrix& rows, ThreadPool* thread_pool = nullptr);

/// The symmetric inverse square root, or nullopt if `symmetric` is not positive definite.
std::optional<Matrix> compute_inverse_square_root(const Matrix& symmetric,
                                                  ThreadPool* thread_pool = nullptr);

}  // namespace unmix
