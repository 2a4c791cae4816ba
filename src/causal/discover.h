#pragma once

#include "causal/prior.h"

namespace unmix::causal {

/// The graph of one table, before any check or resampling.
struct Discovery {
  CausalGraph graph{};
  /// The edges that were added only to satisfy a required path.
  std::vector<VariablePair> forced_edges{};
  std::vector<Finding> findings{};
  /// The rows that the graph was fitted on, if outliers were excluded.
  std::optional<Table> inliers{};
};

Discovery discover_graph(const Table& table, const Prior& prior, const CausalOptions& options,
                         ThreadPool& thread_pool);

}  // namespace unmix::causal
