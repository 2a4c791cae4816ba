#pragma once

#include "causal/prior.h"

namespace unmix::causal {

/// A graph without its weights.
struct Structure {
  Variables order{};
  std::vector<Variables> parents{};
};

/// The penalty per edge on twice the log-likelihood: a BIC that accounts for the selection of the
/// cause.
double compute_edge_cost(const Table& table);

/// One variable's contribution to the graph cost: 2 N times the entropy of `residual`, plus the
/// cost of `n_parents` edges.
double compute_residual_cost(const Table& table, Eigen::VectorXf residual, Index n_parents);

/// Moves one variable at a time to the position in the order that minimises the graph cost, until
/// no move reduces it or the work budget is exhausted. The cost is 2 N times the residual
/// entropies, plus `compute_edge_cost` per edge. Required paths keep their order, and forbidden
/// paths get no direct edge.
Structure search_order(const Table& table, const Structure& start, const Prior& prior,
                       ThreadPool& thread_pool);

}  // namespace unmix::causal
