#pragma once

#include "causal/prior.h"

namespace unmix::causal {

/// Returns the edges whose reversal does not significantly increase the order search's cost.
/// Excludes reversals that create a cycle or contradict `prior`.
std::vector<VariablePair> find_reversible_edges(const Table& table, const CausalGraph& graph,
                                                const Prior& prior, ThreadPool& thread_pool);

}  // namespace unmix::causal
