#pragma once

#include "core/buffer.h"

namespace unmix {

/// A non-owning view of a 2-D array as panels of `kPanel` columns. The strides describe either a
/// tile (contiguous rows) or stored samples (contiguous panels).
template <class T>
struct Panels {
  T* data = nullptr;
  Index n_rows = 0;
  Index n_panels = 0;
  Index row_stride = 0;
  Index panel_stride = 0;

  [[nodiscard]] T* at(Index row, Index panel) const {
    return data + row * row_stride + panel * panel_stride;
  }
  [[nodiscard]] Panels slice_panels(Index first, Index count) const {
    return {at(0, first), n_rows, count, row_stride, panel_stride};
  }
  operator Panels<const T>() const { return {data, n_rows, n_panels, row_stride, panel_stride}; }
};

/// Each row must be padded to a multiple of `kPanel`, as `Buffer::make_tile` does.
template <class T>
Panels<T> to_panels(Rows<T> rows) {
  return {rows.data, rows.n_rows, divide_up(rows.n_columns, kPanel), rows.stride, kPanel};
}

}  // namespace unmix
