#pragma once

#include <functional>

#include "linalg/linalg.h"

namespace unmix {

/// Multiplies each row by a symmetric positive semidefinite matrix, which may be implicit.
using SymmetricOperator = std::function<Matrix(const Matrix& rows)>;

/// The `count` leading eigenpairs, at a cost linear in `size`. The vectors are orthonormal and
/// exactly diagonalise the operator on their span. If eigenvalues cluster around index `count`,
/// that span captures the optimal eigenvalue sum to a relative error of about 1e-4.
Eigensystem compute_leading_eigensystem(const SymmetricOperator& apply, Index size, Index count,
                                        ThreadPool& thread_pool);

}  // namespace unmix
