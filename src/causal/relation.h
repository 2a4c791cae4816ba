#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "causal/table.h"

namespace unmix::causal {

/// A set of ordered pairs of variables, such as the edges of a graph.
class Relation {
 public:
  explicit Relation(Index n_variables)
      : size_(n_variables), adjacency_(n_variables * n_variables) {}

  [[nodiscard]] bool operator()(Index from, Index to) const {
    return adjacency_[from * size_ + to] != 0;
  }
  void add_pair(Index from, Index to) { adjacency_[from * size_ + to] = 1; }

  /// Returns `variable`, followed by all variables reachable from it.
  [[nodiscard]] Variables find_descendants(Index variable) const {
    return find_reachable(variable, size_, 1);
  }
  /// Returns `variable`, followed by all variables that have a path to it.
  [[nodiscard]] Variables find_ancestors(Index variable) const {
    return find_reachable(variable, 1, size_);
  }
  [[nodiscard]] bool has_path(Index from, Index to) const;

  /// Returns a topological order, or nullopt if there is a cycle. Each position takes the first
  /// variable of `preferred` that has no unsorted predecessor.
  [[nodiscard]] std::optional<Variables> sort_topologically(Variables preferred) const;

 private:
  [[nodiscard]] Variables find_reachable(Index start, Index source_stride,
                                         Index target_stride) const;

  Index size_;
  std::vector<std::uint8_t> adjacency_;
};

}  // namespace unmix::causal
