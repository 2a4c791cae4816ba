#pragma once

#include <cstddef>
#include <memory>

#include "unmix/types.h"

namespace unmix {

/// Samples per panel, the unit that kernels process: a multiple of the vector length on every
/// target.
inline constexpr Index kPanel = 64;

constexpr Index divide_up(Index value, Index divisor) { return (value + divisor - 1) / divisor; }
constexpr Index round_up(Index value, Index unit) { return divide_up(value, unit) * unit; }

/// Requests huge pages for the aligned part of the `n_bytes` at `start`. The page faults of small
/// pages cost more than most passes over them.
void request_huge_pages(void* start, Index n_bytes);

/// Memory that is aligned for any vector, and not initialised.
class AlignedMemory {
 public:
  AlignedMemory() = default;
  explicit AlignedMemory(Index n_bytes);

  [[nodiscard]] void* get() const { return start_; }

 private:
  std::unique_ptr<std::byte[]> block_;
  void* start_ = nullptr;
};

/// An aligned, uninitialised 2-D array.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(Index n_rows, Index n_columns, Index stride)
      : memory_(n_rows * stride * Index{sizeof(T)}),
        rows_{static_cast<T*>(memory_.get()), n_rows, n_columns, stride} {}

  /// Pads each row to a multiple of `kPanel`, plus one cache line to avoid cache set conflicts.
  static Buffer make_tile(Index n_rows, Index n_columns) {
    return {n_rows, round_up(n_columns, kPanel), compute_tile_stride(n_columns)};
  }
  static Index compute_tile_stride(Index n_columns) {
    return round_up(n_columns, kPanel) + 64 / Index{sizeof(T)};
  }

  [[nodiscard]] Rows<T> get_rows() const { return rows_; }

 private:
  AlignedMemory memory_;
  Rows<T> rows_;
};

}  // namespace unmix
