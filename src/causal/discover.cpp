#include "causal/discover.h"

#include "causal/direct.h"
#include "causal/edge_tests.h"
#include "causal/ica_order.h"
#include "causal/lasso.h"
#include "causal/outlier_rows.h"
#include "causal/regression.h"

namespace unmix::causal {
namespace {

Structure search_from_direct_order(const Table& table, const Prior& prior,
                                   ThreadPool& thread_pool) {
  const Variables order = compute_direct_order(table, prior, CausalMethod::direct, thread_pool);
  return search_order(table, {order, select_lasso_parents(table, order, prior, thread_pool)}, prior,
                      thread_pool);
}

/// For each forbidden path in `structure`, requires its effect to precede its cause, unless that
/// contradicts `prior.required`. Returns whether `prior` changed.
bool constrain_forbidden_paths(const Structure& structure, Prior& prior) {
  const Relation edges = to_relation(structure);
  bool changed = false;
  for (const Index cause : structure.order) {
    for (const Index effect : edges.find_descendants(cause)) {
      if (!prior.forbidden(cause, effect) || prior.required.has_path(cause, effect)) continue;
      prior.required.add_pair(effect, cause);
      changed = true;
    }
  }
  return changed;
}

Structure search_structure(const Table& table, const Prior& prior, ThreadPool& thread_pool) {
  // The search enforces only direct forbidden edges. If it creates a longer forbidden path, rerun
  // it with order constraints, so that it can reverse edges before any is removed.
  Prior ordered = prior;
  Structure structure = search_from_direct_order(table, ordered, thread_pool);
  while (constrain_forbidden_paths(structure, ordered)) {
    structure = search_from_direct_order(table, ordered, thread_pool);
  }
  return test_edges(table, structure, prior, thread_pool);
}

Discovery fit_graph(const Table& table, const Prior& prior, const CausalOptions& options,
                    ThreadPool& thread_pool) {
  Discovery discovery;
  Structure structure;
  if (options.method == CausalMethod::search) {
    structure = search_structure(table, prior, thread_pool);
    discovery.forced_edges = add_required_edges(structure, prior);
  } else {
    if (options.method != CausalMethod::ica) {
      structure.order = compute_direct_order(table, prior, options.method, thread_pool);
    } else if (options.unmixing.size() > 0) {
      structure.order = compute_ica_order(options.unmixing);
    } else {
      structure.order = compute_ica_order(unmix_table(table, options, discovery.findings));
    }
    structure.parents = select_lasso_parents(table, structure.order, prior, thread_pool);
  }
  discovery.graph = {.order = std::move(structure.order),
                     .effects = to_data_units(table, fit_weights(table, structure.parents))};
  return discovery;
}

}  // namespace

Discovery discover_graph(const Table& table, const Prior& prior, const CausalOptions& options,
                         ThreadPool& thread_pool) {
  Discovery best = fit_graph(table, prior, options, thread_pool);
  if (options.method != CausalMethod::search) return best;

  // Each round's graph improves the outlier detection. Graphs are compared by their cost on all
  // rows.
  constexpr int kMaxRounds = 3;
  for (int round = 0; round < kMaxRounds; ++round) {
    std::optional<Table> inliers = remove_outlier_rows(table, best.graph.effects, thread_pool);
    if (!inliers) break;
    Discovery next = fit_graph(*inliers, prior, options, thread_pool);
    const auto compute_cost = [&](const Discovery& discovery) {
      return compute_graph_cost(table, discovery.graph.effects, thread_pool);
    };
    if (compute_cost(next) >= compute_cost(best)) break;
    best = std::move(next);
    best.inliers = std::move(inliers);
  }
  return best;
}

}  // namespace unmix::causal
