#pragma once

#include <algorithm>
#include <array>
#include <type_traits>

#include "backends/local/panel_store.h"
#include "backends/selection.h"

namespace unmix {

/// A per-thread reader of the samples of a view, which are stored as T.
template <class T>
class TileReader {
 public:
  TileReader(const PanelStore& store, const SelectionView& view, Scratch& scratch, Index tile_size)
      : store_(store),
        view_(view),
        window_panels_(divide_up(tile_size, kPanel)),
        window_(store.allocate_staging(scratch, tile_size)) {}

  /// Returns the samples of `range`: directly from the store if possible, else copied to `staging`.
  template <class U>
  [[nodiscard]] Panels<const U> read_tile(Range range, Rows<U> staging) const {
    if constexpr (std::is_same_v<T, U>) {
      if (view_.is_identity()) return store_.read<T>(range, window_);
    }
    const Panels<U> staged = to_panels(staging.slice_columns(0, range.size()));
    copy_samples(range, staged);
    return staged;
  }

  /// Copies a range of samples, and clears the padding.
  template <class U>
  void copy_samples(Range range, Panels<U> out) const {
    for (Index panel = 0; panel < out.n_panels; ++panel) {
      const Index first = range.begin + panel * kPanel;
      const Index count = std::min(kPanel, range.end - first);
      const Panels<U> to = out.slice_panels(panel, 1);
      if (view_.is_identity()) {
        const Panels<const T> from = store_.read<T>({first, first + count}, window_);
        for (Index row = 0; row < to.n_rows; ++row) {
          std::copy_n(from.at(row, 0), count, to.at(row, 0));
        }
      } else {
        std::array<Index, kPanel> stored{};
        const std::span<Index> indices(stored.data(), count);
        view_.map_indices(first, indices);
        for (Index n_copied = 0; n_copied < count;)
          n_copied += copy_contiguous_batch(indices.subspan(n_copied), to, n_copied);
      }
      for (Index row = 0; count < kPanel && row < to.n_rows; ++row) {
        std::fill(to.at(row, 0) + count, to.at(row, 0) + kPanel, U{0});
      }
    }
  }

 private:
  /// Copies the longest prefix of `indices` that one read covers, and returns its length.
  template <class U>
  [[nodiscard]] Index copy_contiguous_batch(std::span<const Index> indices, Panels<U> to,
                                            Index first_column) const {
    Range span{0, store_.get_shape().n_samples};
    Index count = std::ssize(indices);
    if (!store_.is_in_memory()) {
      span = {indices[0] / kPanel * kPanel, round_up(indices[0] + 1, kPanel)};
      const Index limit = span.begin + window_panels_ * kPanel;
      for (count = 1; count < std::ssize(indices); ++count) {
        if (indices[count] < span.begin || indices[count] >= std::min(span.end + kPanel, limit))
          break;
        span.end = std::max(span.end, round_up(indices[count] + 1, kPanel));
      }
    }
    const Panels<const T> from = store_.read<T>(span, window_);
    std::array<const T*, kPanel> columns{};
    for (Index t = 0; t < count; ++t) {
      columns[t] = from.at(0, (indices[t] - span.begin) / kPanel) + indices[t] % kPanel;
    }
    for (Index row = 0; row < to.n_rows; ++row) {
      U* values = to.at(row, 0) + first_column;
      for (Index t = 0; t < count; ++t) values[t] = columns[t][row * kPanel];
    }
    return count;
  }

  const PanelStore& store_;
  const SelectionView& view_;
  Index window_panels_;
  std::byte* window_;
};

}  // namespace unmix
