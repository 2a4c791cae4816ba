// Serialises a causal graph as JSON, as a CSV edge list, and as Graphviz DOT.

#include <nlohmann/json.hpp>

#include <format>
#include "io/table/cells.h"
#include "unmix/causal.h"

namespace unmix {
namespace causal_files {
namespace {

using Json = nlohmann::ordered_json;

Json matrix_to_json(const Matrix& matrix) {
  Json lists = Json::array();
  for (const auto& row : matrix.rowwise()) lists.push_back(std::vector(row.begin(), row.end()));
  return lists;
}

Json get_variable_names(const CausalResult& result, const std::vector<Index>& variables) {
  Json names = Json::array();
  for (const Index variable : variables) names.push_back(result.variables[variable]);
  return names;
}

/// The keys are also the CSV columns.
Json edge_to_json(const CausalResult& result, const Edge& edge) {
  Json record = {{"cause", result.variables[edge.cause]},
                 {"effect", result.variables[edge.effect]},
                 {"weight", edge.weight},
                 {"standardised_weight", edge.standardised_weight},
                 {"total_effect", edge.total_effect},
                 {"identified", edge.identified}};
  if (const Bootstrap& bootstrap = result.bootstrap; bootstrap.n_resamples > 0) {
    record["probability"] = bootstrap.probability(edge.effect, edge.cause);
    record["low"] = bootstrap.low(edge.effect, edge.cause);
    record["high"] = bootstrap.high(edge.effect, edge.cause);
  }
  return record;
}

Json checks_to_json(const CausalResult& result) {
  const AssumptionChecks& checks = result.checks;
  Json pairs = Json::array();
  for (const VariablePair pair : checks.dependent_pairs) {
    pairs.push_back(get_variable_names(result, {pair.cause, pair.effect}));
  }
  return {{"negentropy", std::vector(checks.negentropy.begin(), checks.negentropy.end())},
          {"gaussian_variables", get_variable_names(result, checks.gaussian_variables)},
          {"independence_p_values", matrix_to_json(checks.independence)},
          {"dependent_pairs", pairs}};
}

/// In a label, Graphviz expands backslash escapes and HTML entities.
std::string escape_dot_label(std::string_view name) {
  std::string label;
  for (const char character : name) {
    if (character == '"' || character == '\\') label += '\\';
    label += static_cast<unsigned char>(character) < ' ' ? ' ' : character;
    if (character == '&') label += "amp;";
  }
  return label;
}

}  // namespace
}  // namespace causal_files

std::string causal_to_json(const CausalResult& result) {
  using causal_files::Json;
  using causal_files::matrix_to_json;
  Json json = {{"method", to_string(result.method)},
               {"n_samples", result.n_samples},
               {"variables", result.variables},
               {"causal_order", result.graph.order},
               {"edges", Json::array()},
               {"warnings", Json::array()},
               {"adjacency_matrix", matrix_to_json(result.graph.effects)},
               {"total_effects", matrix_to_json(result.total_effects)},
               {"intercepts", std::vector(result.intercepts.begin(), result.intercepts.end())}};
  for (const Edge& edge : result.edges) {
    json["edges"].push_back(causal_files::edge_to_json(result, edge));
  }
  for (const Finding& finding : result.findings) json["warnings"].push_back(finding.message);
  if (result.checks.negentropy.size() > 0) json["checks"] = causal_files::checks_to_json(result);
  if (const Bootstrap& bootstrap = result.bootstrap; bootstrap.n_resamples > 0) {
    json["bootstrap"] = {{"n_resamples", bootstrap.n_resamples},
                         {"confidence", bootstrap.confidence},
                         {"probability", matrix_to_json(bootstrap.probability)},
                         {"low", matrix_to_json(bootstrap.low)},
                         {"high", matrix_to_json(bootstrap.high)}};
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string causal_to_csv(const CausalResult& result) {
  std::string text;
  const auto add_line = [&](const Edge& edge, bool is_header) {
    const causal_files::Json record = causal_files::edge_to_json(result, edge);
    for (const auto& [key, value] : record.items()) {
      if (is_header) {
        text += key;
      } else if (value.is_string()) {
        text += table::escape_cell(value.get<std::string>(), ',');
      } else if (const std::string number = value.dump(); number != "null") {
        text += number;
      }
      text += ',';
    }
    text.back() = '\n';
  };
  add_line({}, true);
  for (const Edge& edge : result.edges) add_line(edge, false);
  return text;
}

std::string causal_to_dot(const CausalResult& result) {
  std::string text = "digraph causes {\n  rankdir=LR;\n  node [shape=box, style=rounded];\n";
  for (const Index variable : result.graph.order) {
    text += std::format("  v{} [label=\"{}\"];\n", variable,
                        causal_files::escape_dot_label(result.variables[variable]));
  }
  for (const Edge& edge : result.edges) {
    std::string label = std::format("{:.3g}", edge.weight);
    if (result.bootstrap.n_resamples > 0) {
      label +=
          std::format(" ({:.0f}%)", 100 * result.bootstrap.probability(edge.effect, edge.cause));
    }
    text += std::format("  v{} -> v{} [label=\"{}\"{}];\n", edge.cause, edge.effect, label,
                        edge.identified ? "" : ", style=dashed");
  }
  return text + "}\n";
}

}  // namespace unmix
