#include "causal/directions.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "causal/order_search.h"
#include "causal/regression.h"

namespace unmix::causal {
namespace {

/// The minimum cost difference that identifies a direction. A difference combines four spacing
/// entropy estimates, so its standard deviation is up to 2.3 N^(1/4).
double compute_min_cost_difference(const Table& table) {
  return 4 * std::pow(static_cast<double>(table.n_samples()), 0.25);
}

/// The edges with no longer path between their endpoints. Reversing any other edge creates a cycle.
std::vector<VariablePair> compute_transitive_reduction(const Variables& order,
                                                       const std::vector<Variables>& parents) {
  using Mask = Eigen::Array<std::uint8_t, Eigen::Dynamic, 1>;
  std::vector<Mask> ancestors(order.size(), Mask::Zero(std::ssize(order)));
  std::vector<VariablePair> edges;
  for (const Index child : order) {
    Mask& is_ancestor = ancestors[child];
    for (const Index parent : parents[child]) is_ancestor = is_ancestor.max(ancestors[parent]);
    for (const Index parent : parents[child]) {
      if (is_ancestor[parent] == 0) edges.push_back({parent, child});
      is_ancestor[parent] = 1;
    }
  }
  return edges;
}

double compute_family_cost(const Table& table, Index child, const Regression& parents) {
  return compute_residual_cost(table, parents.compute_residual(table, child).cast<float>(),
                               parents.size());
}

/// The cost of both endpoints after reversing `edge`. Each selects among the parents of both.
/// Returns infinity if the reversed edge is pruned as too weak: a score test found that edge, in
/// one direction only.
double compute_reversed_cost(const Table& table, const std::vector<Variables>& parents,
                             VariablePair edge) {
  Regression effect_parents(table.correlation, parents[edge.cause]);
  for (const Index parent : parents[edge.effect]) {
    if (parent != edge.cause && !effect_parents.has_predictor(parent))
      effect_parents.add_predictor(parent);
  }
  Regression cause_parents = effect_parents;
  cause_parents.add_predictor(edge.effect);
  const double min_loss = compute_edge_cost(table) / static_cast<double>(table.n_samples());
  effect_parents.remove_weak_predictors(edge.effect, min_loss);
  cause_parents.remove_weak_predictors(edge.cause, min_loss);
  if (!cause_parents.has_predictor(edge.effect)) return std::numeric_limits<double>::infinity();
  return compute_family_cost(table, edge.effect, effect_parents) +
         compute_family_cost(table, edge.cause, cause_parents);
}

}  // namespace

std::vector<VariablePair> find_reversible_edges(const Table& table, const CausalGraph& graph,
                                                const Prior& prior, ThreadPool& thread_pool) {
  std::vector<Variables> parents(table.n_variables(), graph.order);
  Vector costs(table.n_variables());
  thread_pool.run_tasks(table.n_variables(), [&](Index child, int /*worker*/) {
    std::erase_if(parents[child], [&](Index other) { return graph.effects(child, other) == 0; });
    costs[child] = compute_family_cost(table, child, Regression(table.correlation, parents[child]));
  });
  std::vector<VariablePair> edges = compute_transitive_reduction(graph.order, parents);
  std::erase_if(edges, [&](VariablePair edge) {
    return prior.required(edge.cause, edge.effect) || prior.forbidden(edge.effect, edge.cause);
  });
  Vector differences(std::ssize(edges));
  thread_pool.run_tasks(differences.size(), [&](Index index, int /*worker*/) {
    const VariablePair edge = edges[index];
    differences[index] =
        compute_reversed_cost(table, parents, edge) - costs[edge.cause] - costs[edge.effect];
  });
  std::vector<VariablePair> reversible;
  for (Index index = 0; index < differences.size(); ++index) {
    if (differences[index] < compute_min_cost_difference(table)) reversible.push_back(edges[index]);
  }
  return reversible;
}

}  // namespace unmix::causal
