#pragma once

#include "causal/order_search.h"

namespace unmix::causal {

/// Tests borderline edges and searches for missing ones, by score tests with the estimated density
/// of each residual. The less Gaussian that density, the weaker the edges that they detect and
/// least squares does not. The result has no forbidden path.
Structure test_edges(const Table& table, const Structure& start, const Prior& prior,
                     ThreadPool& thread_pool);

/// Adds a direct edge for each required path that `structure` lacks, and returns the added edges.
std::vector<VariablePair> add_required_edges(Structure& structure, const Prior& prior);

/// Returns the edges of `structure`.
Relation to_relation(const Structure& structure);

}  // namespace unmix::causal
