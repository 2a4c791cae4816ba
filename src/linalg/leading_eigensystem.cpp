// Block Davidson without a preconditioner: grow a basis by the residuals of its Ritz vectors.
#include "linalg/leading_eigensystem.h"

#include <algorithm>

#include "core/random.h"

namespace unmix {
namespace {

constexpr Index kOversampling = 8;  // Widens the eigenvalue gap that convergence depends on.
constexpr int kMaxIterations = 40;

/// Returns an orthonormal basis of the components of `rows` orthogonal to `basis`.
Matrix compute_basis_extension(Matrix rows, const Matrix& basis, ThreadPool& thread_pool) {
  for (int sweep = 0; sweep < 2 && rows.rows() > 0; ++sweep) {
    for (auto row : rows.rowwise()) row.stableNormalize();
    if (basis.rows() > 0)
      rows -= compute_product(compute_product_transposed(rows, basis, &thread_pool), basis,
                              &thread_pool);
    const Eigensystem gram =
        compute_symmetric_eigensystem(compute_product_transposed(rows, rows, &thread_pool));
    const Index rank = (gram.values.array() > 1e-12).count();
    const Vector scales = gram.values.head(rank).cwiseSqrt().cwiseInverse();
    rows = compute_product(scales.asDiagonal() * gram.vectors.topRows(rank), rows, &thread_pool);
  }
  return rows;
}

void append_rows(Matrix& matrix, const Matrix& rows) {
  matrix.conservativeResize(matrix.rows() + rows.rows(), Eigen::NoChange);
  matrix.bottomRows(rows.rows()) = rows;
}

}  // namespace

Eigensystem compute_leading_eigensystem(const SymmetricOperator& apply, Index size, Index count,
                                        ThreadPool& thread_pool) {
  const Index block = std::min(count + kOversampling, size);
  Random random(0);
  Matrix residuals = Matrix::NullaryExpr(block, size, [&] { return random.draw_signed_uniform(); });
  Matrix basis(0, size);
  Matrix images(0, size);
  Vector values = Vector::Zero(count);
  for (int iteration = 0; iteration < kMaxIterations; ++iteration) {
    const Matrix extension = compute_basis_extension(residuals, basis, thread_pool);
    if (extension.rows() == 0) break;
    append_rows(basis, extension);
    append_rows(images, apply(extension));

    const Eigensystem ritz =
        compute_symmetric_eigensystem(compute_product_transposed(basis, images, &thread_pool));
    const Matrix ritz_vectors = ritz.vectors.topRows(std::min(2 * block, basis.rows()));
    basis = compute_product(ritz_vectors, basis, &thread_pool);
    images = compute_product(ritz_vectors, images, &thread_pool);
    residuals = images.topRows(block) - ritz.values.head(block).asDiagonal() * basis.topRows(block);

    const Vector increments = ritz.values.head(count) - values;
    values = ritz.values.head(count);
    const Vector scales = values.array() + 1e-9 * values[0];
    const Vector residual_norms = residuals.topRows(count).rowwise().norm();
    const bool is_exact = (residual_norms.array() <= 1e-6 * scales.array()).all();
    if (is_exact || (increments.array() <= 1e-4 * scales.array()).all()) break;
  }
  return {values, basis.topRows(count)};
}

}  // namespace unmix
