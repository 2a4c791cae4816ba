// Samples in contiguous panels, so that a pass reads them sequentially.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "backends/local/memory_budget.h"
#include "backends/local/scratch_file.h"
#include "core/scratch.h"
#include "kernels/panels.h"
#include "unmix/options.h"

namespace unmix {

struct StoreShape {
  Index n_dimensions = 0;
  Index n_samples = 0;
  Precision precision = Precision::float32;

  [[nodiscard]] Index get_panel_bytes() const {
    return kPanel * n_dimensions * (precision == Precision::float32 ? 4 : 8);
  }
  [[nodiscard]] Index get_byte_count() const {
    return divide_up(n_samples, kPanel) * get_panel_bytes();
  }
};

/// Calls `visit(T{})` with the type of a precision.
template <class Visitor>
auto visit_precision_type(Precision precision, const Visitor& visit) {
  return precision == Precision::float32 ? visit(float{}) : visit(double{});
}

/// In memory if the budget allows, else in a scratch file. Each `range` begins at a multiple of
/// `kPanel`, and T is the type of the store's precision. The padding of the last panel is zero.
class PanelStore {
 public:
  /// Without a budget, always in memory.
  explicit PanelStore(const StoreShape& shape, std::shared_ptr<MemoryBudget> budget = {});

  /// Wraps `bytes`, such as another store's `get_bytes()`, which must outlive this object.
  PanelStore(const StoreShape& shape, std::span<const std::byte> bytes);

  ~PanelStore();
  PanelStore(const PanelStore&) = delete;
  PanelStore& operator=(const PanelStore&) = delete;

  [[nodiscard]] const StoreShape& get_shape() const { return shape_; }
  [[nodiscard]] const std::shared_ptr<MemoryBudget>& get_budget() const { return budget_; }
  [[nodiscard]] bool is_in_memory() const { return !file_; }

  /// The contents of the store. Requires `is_in_memory()`.
  [[nodiscard]] std::span<std::byte> get_bytes() const {
    return {memory_, static_cast<std::size_t>(shape_.get_byte_count())};
  }

  /// Returns a buffer for the file I/O of `n_samples` samples, or null if the store is in memory.
  [[nodiscard]] std::byte* allocate_staging(Scratch& scratch, Index n_samples) const {
    if (is_in_memory()) return nullptr;
    return scratch
        .allocate_tile<std::byte>(1, divide_up(n_samples, kPanel) * shape_.get_panel_bytes())
        .data;
  }

  template <class T>
  [[nodiscard]] Panels<const T> read(Range range, std::byte* staging) const {
    if (is_in_memory()) return make_panels<T>(memory_ + get_byte_offset(range), range);
    file_->read(get_byte_offset(range), staging, get_range_bytes(range));
    return make_panels<T>(staging, range);
  }

  /// Stores what `fill(Panels<T>)` writes.
  template <class T, class Filler>
  void write(Range range, std::byte* staging, const Filler& fill) {
    fill(make_panels<T>(is_in_memory() ? memory_ + get_byte_offset(range) : staging, range));
    if (file_) file_->write(get_byte_offset(range), staging, get_range_bytes(range));
  }

 private:
  template <class T>
  [[nodiscard]] Panels<T> make_panels(std::byte* start, Range range) const {
    return {reinterpret_cast<T*>(start), shape_.n_dimensions, divide_up(range.size(), kPanel),
            kPanel, shape_.n_dimensions * kPanel};
  }
  [[nodiscard]] Index get_byte_offset(Range range) const {
    return range.begin / kPanel * shape_.get_panel_bytes();
  }
  [[nodiscard]] Index get_range_bytes(Range range) const {
    return divide_up(range.size(), kPanel) * shape_.get_panel_bytes();
  }

  StoreShape shape_;
  std::shared_ptr<MemoryBudget> budget_;
  std::optional<ScratchFile> file_;
  Buffer<std::byte> buffer_;
  std::byte* memory_ = nullptr;
};

using StorePtr = std::shared_ptr<const PanelStore>;

}  // namespace unmix
