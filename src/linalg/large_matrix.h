#pragma once

#include "core/buffer.h"
#include "unmix/matrix.h"

namespace unmix {

/// An uninitialised matrix that requests huge pages, to speed up the first write to a data-sized
/// array.
inline Matrix allocate_large_matrix(Index n_rows, Index n_columns) {
  Matrix matrix(n_rows, n_columns);
  request_huge_pages(matrix.data(), matrix.size() * Index{sizeof(double)});
  return matrix;
}

}  // namespace unmix
