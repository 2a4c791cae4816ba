#pragma once

#include <cstddef>
#include <vector>

#include "core/buffer.h"

namespace unmix {

/// Working memory that is reused across tasks, to avoid allocations and page faults in a pass. The
/// n-th allocation after `reset` reuses the memory of the n-th allocation before it.
class Scratch {
 public:
  /// Returns an uninitialised array with the layout of `Buffer::make_tile`.
  template <class T>
  Rows<T> allocate_tile(Index n_rows, Index n_columns) {
    const Index stride = Buffer<T>::compute_tile_stride(n_columns);
    void* memory = allocate_bytes(n_rows * stride * Index{sizeof(T)});
    return {static_cast<T*>(memory), n_rows, n_columns, stride};
  }

  void reset() { n_used_ = 0; }

 private:
  void* allocate_bytes(Index n_bytes) {
    if (n_used_ == buffers_.size()) buffers_.emplace_back();
    Buffer<std::byte>& buffer = buffers_[n_used_++];
    if (buffer.get_rows().n_columns < n_bytes) buffer = {1, n_bytes, n_bytes};
    return buffer.get_rows().data;
  }

  std::vector<Buffer<std::byte>> buffers_;
  std::size_t n_used_ = 0;
};

}  // namespace unmix
