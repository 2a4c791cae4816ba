#include "unmix/causal.h"

#include <algorithm>
#include <array>
#include <format>

#include "causal/bootstrap.h"
#include "causal/checks.h"
#include "causal/directions.h"
#include "causal/discover.h"
#include "causal/gram.h"
#include "causal/read_table.h"
#include "causal/regression.h"
#include "core/string_utils.h"

namespace unmix {
namespace {

constexpr int kMaxResamples = 1'000'000;

void validate_causal_options(const CausalOptions& options, Index n_variables) {
  const auto require_option = [](bool is_valid, std::string_view name, auto value,
                                 std::string_view requirement) {
    if (!is_valid)
      throw OptionError(std::format("{} is {}, but must be {}", name, value, requirement));
  };
  require_option(options.n_resamples >= 0 && options.n_resamples <= kMaxResamples, "n_resamples",
                 options.n_resamples, std::format("from 0 to {}", kMaxResamples));
  require_option(options.confidence > 0 && options.confidence < 1, "confidence", options.confidence,
                 "between 0 and 1");
  Options common_options;
  common_options.max_iterations = options.max_iterations;
  common_options.execution = options.execution;
  validate_options(common_options);

  const PriorKnowledge& prior = options.prior;
  const bool has_prior = !prior.required_paths.empty() || !prior.forbidden_paths.empty() ||
                         !prior.without_causes.empty() || !prior.without_effects.empty();
  require_option(!has_prior || options.method != CausalMethod::ica, "method", "'ica'",
                 "another method to use prior knowledge");
  require_option(!prior.soft || options.method != CausalMethod::search, "method", "'search'",
                 "'direct' or 'kernel' to use prior knowledge softly");
  const Matrix& unmixing = options.unmixing;
  require_option(unmixing.size() == 0 || (unmixing.rows() == n_variables &&
                                          unmixing.cols() == n_variables && unmixing.allFinite()),
                 "unmixing", std::format("{} x {}", unmixing.rows(), unmixing.cols()),
                 std::format("finite and {0} x {0}", n_variables));
}

/// Uses one thread for a single graph of a small table, where synchronisation would cost more than
/// it saves.
Execution select_execution(const Recording& recording, const CausalOptions& options) {
  constexpr Index kMinParallelValues = 4096;
  const bool is_small_problem =
      recording.n_samples() * recording.n_channels() < kMinParallelValues &&
      options.n_resamples == 0 && options.method != CausalMethod::kernel;
  Execution execution = options.execution;
  if (is_small_problem) execution.n_threads = 1;
  return execution;
}

void check_graph(const CausalGraph& graph, Index n_variables) {
  if (graph.effects.rows() != n_variables || graph.effects.cols() != n_variables ||
      !std::ranges::is_permutation(graph.order, causal::make_variable_indices(n_variables))) {
    throw InputError(std::format("a graph of {} variables does not match {} columns",
                                 graph.order.size(), n_variables));
  }
}

std::vector<Edge> list_edges(const CausalResult& result, const Matrix& standardised) {
  const auto is_gaussian = [&](Index variable) {
    return std::ranges::binary_search(result.checks.gaussian_variables, variable);
  };
  std::vector<Edge> edges;
  for (const Index effect : result.graph.order) {
    for (const Index cause : result.graph.order) {
      if (result.graph.effects(effect, cause) == 0) continue;
      edges.push_back({.cause = cause,
                       .effect = effect,
                       .weight = result.graph.effects(effect, cause),
                       .standardised_weight = standardised(effect, cause),
                       .total_effect = result.total_effects(effect, cause),
                       .identified = !is_gaussian(cause) || !is_gaussian(effect)});
    }
  }
  return edges;
}

Finding make_forced_edge_finding(VariablePair link, const Recording& recording) {
  return {.kind = Finding::Kind::unsupported_path,
          .message = std::format("The data does not show the required path from {} to {}. It was "
                                 "added as a direct edge.",
                                 causal::describe_columns(recording, std::array{link.cause}),
                                 causal::describe_columns(recording, std::array{link.effect})),
          .channels = {link.cause, link.effect}};
}

/// Clears `identified` on the `reversible` edges, and adds a finding for those where it was set.
void mark_reversible_edges(const std::vector<VariablePair>& reversible, const Recording& recording,
                           CausalResult& result) {
  causal::Relation is_reversible(recording.n_channels());
  for (const VariablePair link : reversible) is_reversible.add_pair(link.cause, link.effect);
  causal::Variables ends;
  for (Edge& edge : result.edges) {
    if (!edge.identified || !is_reversible(edge.cause, edge.effect)) continue;
    edge.identified = false;
    ends.insert(ends.end(), {edge.cause, edge.effect});
  }
  if (ends.empty()) return;
  const std::size_t other_count = ends.size() / 2 - 1;
  std::string message = std::format(
      "The direction of the edge between {} can't be identified: the reverse fits about as well{}.",
      causal::describe_columns(recording, std::span(ends).first(2)),
      other_count == 0
          ? ""
          : ". The same holds for " + format_count(static_cast<Index>(other_count), "other edge"));
  std::ranges::sort(ends);
  ends.erase(std::ranges::unique(ends).begin(), ends.end());
  result.findings.push_back({.kind = Finding::Kind::undetermined_direction,
                             .message = std::move(message),
                             .channels = std::move(ends)});
}

}  // namespace

CausalResult find_causes(const Recording& recording, const CausalOptions& options) {
  validate_causal_options(options, recording.n_channels());
  ThreadPool thread_pool(select_execution(recording, options));
  CausalResult result{.method = options.method};
  std::vector<Finding>& findings = result.findings;
  const causal::Table table =
      causal::read_table(recording, thread_pool, options.skip_missing ? &findings : nullptr);
  const causal::Prior prior = causal::check_prior(options.prior, recording);

  causal::Discovery discovery = causal::discover_graph(table, prior, options, thread_pool);
  std::ranges::move(discovery.findings, std::back_inserter(findings));
  for (const VariablePair link : discovery.forced_edges)
    findings.push_back(make_forced_edge_finding(link, recording));
  result.graph = std::move(discovery.graph);
  if (options.check_assumptions) {
    std::ranges::move(causal::find_outlying_rows(recording, thread_pool),
                      std::back_inserter(findings));
    result.checks = causal::check_residuals(table, result.graph, thread_pool);
    std::ranges::move(causal::make_check_findings(result.checks, recording),
                      std::back_inserter(findings));
  }
  if (options.n_resamples > 0) {
    result.bootstrap = causal::bootstrap_graph(table, prior, options, thread_pool, findings);
  }

  for (const Channel& channel : recording.info().channels) {
    result.variables.push_back(channel.name.empty() ? std::format("x{}", result.variables.size())
                                                    : channel.name);
  }
  result.n_samples = table.n_samples();
  result.total_effects = compute_total_effects(result.graph);
  result.intercepts = table.mean - result.graph.effects.lazyProduct(table.mean);
  result.edges = list_edges(result, causal::to_standard_units(table, result.graph.effects));
  if (options.check_assumptions) {
    const causal::Table& fitted = discovery.inliers ? *discovery.inliers : table;
    mark_reversible_edges(causal::find_reversible_edges(fitted, result.graph, prior, thread_pool),
                          recording, result);
  }
  return result;
}

Matrix compute_total_effects(const CausalGraph& graph) {
  check_graph(graph, graph.effects.rows());
  Matrix totals = graph.effects;
  for (const Index effect : graph.order) {
    for (const Index cause : graph.order) {
      const double weight = graph.effects(effect, cause);
      if (weight != 0) totals.row(effect) += weight * totals.row(cause);
    }
  }
  return totals;
}

double regress_total_effect(const CausalGraph& graph, const Recording& recording,
                            VariablePair variable_pair) {
  const Index n_variables = recording.n_channels();
  check_graph(graph, n_variables);
  if (std::min(variable_pair.cause, variable_pair.effect) < 0 ||
      std::max(variable_pair.cause, variable_pair.effect) >= n_variables) {
    throw OptionError(std::format("the effect of {} on {} is out of range: the columns are 0 to {}",
                                  variable_pair.cause, variable_pair.effect, n_variables - 1));
  }
  ThreadPool thread_pool;
  const causal::Table table = causal::read_table(recording, thread_pool);
  causal::Regression regression(table.correlation, std::array{variable_pair.cause});
  for (const Index other : graph.order) {
    if (graph.effects(variable_pair.cause, other) != 0) regression.add_predictor(other);
  }
  return regression.compute_weights(variable_pair.effect)[0] *
         table.deviation[variable_pair.effect] / table.deviation[variable_pair.cause];
}

Matrix compute_hsic_p_values(const CausalGraph& graph, const Recording& recording,
                             const Execution& execution) {
  check_graph(graph, recording.n_channels());
  ThreadPool thread_pool(execution);
  const causal::Table table = causal::read_table(recording, thread_pool);
  const Matrix weights = causal::to_standard_units(table, graph.effects);
  return causal::run_hsic_tests(causal::compute_residuals(table, weights, thread_pool),
                                thread_pool);
}

}  // namespace unmix
