// Products and decompositions of float64 matrices. Use these rather than Eigen's own: Eigen is
// built for the baseline instruction set, and each decomposition adds seconds to a file's build.
#pragma once

#include <optional>
#include <vector>

#include "unmix/matrix.h"

namespace unmix {

class ThreadPool;

/// a b. `thread_pool` parallelises a large product, with bit-identical results.
Matrix compute_product(const Matrix& a, const Matrix& b, ThreadPool* thread_pool = nullptr);

/// b <- square b, without a second copy of b.
void multiply_in_place(const Matrix& square, Matrix& b, ThreadPool* thread_pool = nullptr);

/// a b^T.
Matrix compute_product_transposed(const Matrix& a, const Matrix& b,
                                  ThreadPool* thread_pool = nullptr);

/// Every `stride`-th value of a row. Eigen 3.4.0 can't transpose its own view with assertions on.
inline auto get_strided_row(const Matrix& matrix, Index row, Index stride) {
  return Eigen::Map<const Vector, 0, Eigen::InnerStride<>>(
      matrix.row(row).data(), (matrix.cols() + stride - 1) / stride, Eigen::InnerStride<>(stride));
}

struct Eigensystem {
  Vector values;   ///< In descending order.
  Matrix vectors;  ///< One per row.
};

Eigensystem compute_symmetric_eigensystem(const Matrix& symmetric);

/// The lower triangular L with L L^T = symmetric, or nullopt if `symmetric` is not positive
/// definite.
std::optional<Matrix> compute_cholesky(const Matrix& symmetric);

Matrix invert_lower_triangular(const Matrix& lower, ThreadPool* thread_pool = nullptr);

Matrix invert_matrix(const Matrix& square, ThreadPool* thread_pool = nullptr);

double compute_log_abs_determinant(const Matrix& square);

/// Returns the column of each row in the minimum-cost assignment. Requires cost.cols() >=
/// cost.rows().
std::vector<Index> solve_assignment(const Matrix& cost);

}  // namespace unmix
