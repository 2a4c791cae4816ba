#include "causal/ica_order.h"

#include <algorithm>
#include <cmath>

#include "causal/relation.h"
#include "linalg/linalg.h"

namespace unmix::causal {

Matrix unmix_table(const Table& table, const CausalOptions& options,
                   std::vector<Finding>& findings) {
  const auto layout =
      ArrayLayout::planar(ValueType::float64, table.n_samples(), table.n_variables());
  Options ica;
  ica.method = Method::fastica;
  ica.tolerance = 1e-4;
  ica.stop_rule = StopRule::step;
  ica.max_iterations = options.max_iterations;
  ica.seed = options.seed;
  ica.execution = options.execution;
  ica.preparation.screen_glitches = ica.preparation.screen_rounding = false;
  const Result result = fit(*array_recording(table.values.data(), layout), ica);
  if (result.model.n_components() < table.n_variables()) {
    throw InputError("the columns are too nearly collinear for the method 'ica'");
  }
  for (const Finding& finding : result.findings) {
    if (finding.kind == Finding::Kind::not_converged) findings.push_back(finding);
  }
  return result.model.unmixing * table.deviation.cwiseInverse().asDiagonal();
}

Variables compute_ica_order(const Matrix& unmixing) {
  const Index n_variables = unmixing.cols();
  const Matrix magnitudes = unmixing.cwiseAbs();
  const Matrix costs = magnitudes.cwiseMax(1e-100 * magnitudes.maxCoeff()).cwiseInverse();
  const std::vector<Index> assignment = solve_assignment(costs);

  std::vector<std::pair<double, VariablePair>> links;
  for (Index row = 0; row < n_variables; ++row) {
    for (Index cause = 0; cause < n_variables; ++cause) {
      if (cause == assignment[row]) continue;
      links.emplace_back(magnitudes(row, cause) * costs(row, assignment[row]),
                         VariablePair{cause, assignment[row]});
    }
  }
  std::ranges::stable_sort(links, std::greater(), [](const auto& link) { return link.first; });
  const auto sort_strongest_edges = [&](Index count) {
    Relation graph(n_variables);
    for (Index i = 0; i < count; ++i) graph.add_pair(links[i].second.cause, links[i].second.effect);
    return graph.sort_topologically(make_variable_indices(n_variables));
  };
  // Binary search for the maximum number of strongest edges that form no cycle.
  Index acyclic_count = 0;
  for (Index cyclic_count = std::ssize(links) / 2 + 1; acyclic_count + 1 < cyclic_count;) {
    const Index middle = (acyclic_count + cyclic_count) / 2;
    (sort_strongest_edges(middle) ? acyclic_count : cyclic_count) = middle;
  }
  return sort_strongest_edges(acyclic_count).value();
}

}  // namespace unmix::causal
