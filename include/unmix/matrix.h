#pragma once

#include <Eigen/Core>

#include "unmix/export.h"
#include "unmix/types.h"

namespace UNMIX_EXPORT unmix {

// DontAlign keeps the allocator the same whichever instruction set a caller compiles for.
using Matrix =
    Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor | Eigen::DontAlign>;
using Vector = Eigen::Matrix<double, Eigen::Dynamic, 1, Eigen::DontAlign>;

inline Rows<double> view_rows(Matrix& matrix) {
  return {matrix.data(), matrix.rows(), matrix.cols(), matrix.cols()};
}

inline Rows<const double> view_rows(const Matrix& matrix) {
  return {matrix.data(), matrix.rows(), matrix.cols(), matrix.cols()};
}

}  // namespace unmix
