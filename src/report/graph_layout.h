#pragma once

#include <vector>

#include "unmix/causal.h"

namespace unmix::report {

/// A layered graph layout in which every edge points to the right. An edge that skips columns has a
/// dummy node in each of them, so that it passes between the variables.
struct GraphLayout {
  struct Node {
    /// -1 for a variable without edges.
    Index column = -1;
    /// In pixels from the top.
    double y = 0;
  };

  /// The variables, followed by the dummy nodes.
  std::vector<Node> nodes{};
  /// For each edge, the indices into `nodes` from cause to effect.
  std::vector<std::vector<Index>> routes{};
  Index n_columns = 0;
  double height = 0;
};

/// `edges` are in the order of `CausalResult::edges`.
GraphLayout compute_graph_layout(Index n_variables, const std::vector<Edge>& edges);

}  // namespace unmix::report
