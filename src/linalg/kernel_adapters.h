// Conversions between `Matrix` and the arguments and results of the product kernels.
#pragma once

#include <span>

#include "kernels/products.h"
#include "unmix/matrix.h"

namespace unmix {

inline kernels::MatrixStructure detect_structure(const Matrix& weights) {
  const bool is_lower = weights.rows() == weights.cols() && weights.isLowerTriangular(0);
  return is_lower ? kernels::MatrixStructure::lower_triangular : kernels::MatrixStructure::full;
}

/// Returns the symmetric matrix sums / n_samples. Reads only the lower triangle of `sums`.
inline Matrix compute_symmetric_mean(std::span<const double> sums, Index size, Index n_samples) {
  Matrix result = Eigen::Map<const Matrix>(sums.data(), size, size).selfadjointView<Eigen::Lower>();
  result /= static_cast<double>(n_samples);
  return result;
}

}  // namespace unmix
