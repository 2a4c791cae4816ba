#pragma once

#include "unmix/matrix.h"

namespace unmix {

/// Gram-Schmidt orthonormalisation of `rows`, from first to last. Returns the norm of each row's
/// component orthogonal to the preceding rows.
inline Vector apply_gram_schmidt(Matrix& rows) {
  Vector lengths(rows.rows());
  for (Index index = 0; index < rows.rows(); ++index) {
    auto row = rows.row(index);
    const auto subtract_projections = [&] {
      for (const auto& basis_row : rows.topRows(index).rowwise())
        row -= basis_row.dot(row) * basis_row;
    };
    const double original_norm = row.norm();
    subtract_projections();
    // Heavy cancellation loses orthogonality, so reorthogonalise once.
    if (row.norm() < 0.01 * original_norm) subtract_projections();
    lengths[index] = row.norm();
    row /= lengths[index];
  }
  return lengths;
}

}  // namespace unmix
