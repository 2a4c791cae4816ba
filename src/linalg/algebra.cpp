#include "unmix/algebra.h"

#include <format>
#include "core/thread_pool.h"
#include "linalg/rotations.h"

namespace unmix {

Matrix multiply_matrices(const Matrix& a, const Matrix& b, const Execution& execution) {
  if (a.cols() != b.rows()) {
    throw InputError(std::format("matrix shapes do not match: a has {} columns, b has {} rows",
                                 a.cols(), b.rows()));
  }
  ThreadPool thread_pool(execution);
  return compute_product(a, b, &thread_pool);
}

Matrix orthogonalise_rows(const Matrix& rows, const Execution& execution) {
  ThreadPool thread_pool(execution);
  // Avoids `compute_polar_factor`, which may run its first iterations in float32.
  const auto root = compute_inverse_square_root(
      compute_product_transposed(rows, rows, &thread_pool), &thread_pool);
  if (!root) throw InputError("the rows are linearly dependent and can't be orthonormalised");
  return compute_product(*root, rows, &thread_pool);
}

}  // namespace unmix
