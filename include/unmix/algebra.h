// Matrix algebra on the library's kernels, for preparing an initial matrix or converting a result.
// A threaded BLAS would leave its threads busy-waiting, which takes cores from the subsequent fit.
#pragma once

#include "unmix/export.h"
#include "unmix/matrix.h"

namespace UNMIX_EXPORT unmix {

/// Returns the product `a` `b`. Throws `InputError` if the shapes are incompatible.
Matrix multiply_matrices(const Matrix& a, const Matrix& b, const Execution& execution = {});

/// Returns the orthonormal rows closest to `rows`. Throws `InputError` for linearly dependent rows.
Matrix orthogonalise_rows(const Matrix& rows, const Execution& execution = {});

}  // namespace unmix
