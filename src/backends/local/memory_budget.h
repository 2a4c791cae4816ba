// The memory limit for the copies of a fit's samples.
#pragma once

#include <atomic>
#include <optional>

#include "unmix/types.h"

namespace unmix {

/// Shared by the whitened copy and all selections of it. Thread-safe.
class MemoryBudget {
 public:
  /// The budget is `memory`, or the default limit, minus the solver's working memory.
  MemoryBudget(std::optional<Index> memory, Index n_dimensions, Index copy_bytes);

  [[nodiscard]] bool can_reserve(Index n_bytes) const { return available_bytes_ >= n_bytes; }
  /// Returns false, and reserves nothing, if fewer than `n_bytes` are available.
  bool try_reserve(Index n_bytes);
  void release_bytes(Index n_bytes) { available_bytes_ += n_bytes; }

 private:
  std::atomic<Index> available_bytes_;
};

}  // namespace unmix
