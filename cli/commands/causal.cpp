#include "unmix/causal.h"

#include <algorithm>
#include <format>

#include "command.h"
#include "input_options.h"
#include "unmix/workflow.h"

namespace unmix::cli {
namespace {

/// Limits console output only; edges.csv contains all edges.
constexpr std::size_t kMaxListedEdges = 40;

/// The cause and effect selectors of a path, as given on the command line.
using NamedPath = std::pair<std::string, std::string>;

Arguments::ValueParser make_path_parser(std::vector<NamedPath>& paths) {
  return [&paths](const std::string& text) {
    const std::vector<std::string> endpoints = split_list(text);
    if (endpoints.size() != 2)
      throw OptionError("expected a cause and an effect, such as rain,mud");
    paths.emplace_back(endpoints[0], endpoints[1]);
  };
}

/// Resolves the selectors in the prior knowledge to indices into the selected `columns`.
class VariableResolver {
 public:
  VariableResolver(const Dataset& dataset, const std::vector<Index>& columns)
      : dataset_(dataset), columns_(columns) {}

  [[nodiscard]] std::vector<Index> resolve_variables(
      const std::vector<std::string>& entries) const {
    std::vector<Index> found;
    for (const std::string& entry : entries) {
      const std::size_t n_before = found.size();
      for (const Index column : dataset_.select_channels({.include = {entry}})) {
        const auto iterator = std::ranges::find(columns_, column);
        if (iterator != columns_.end()) found.push_back(iterator - columns_.begin());
      }
      if (found.size() == n_before) {
        throw OptionError(
            std::format("the prior knowledge names '{}', which is not among the variables", entry));
      }
    }
    return found;
  }

  [[nodiscard]] std::vector<VariablePair> resolve_edges(const std::vector<NamedPath>& paths) const {
    std::vector<VariablePair> found;
    for (const auto& [from, to] : paths) {
      const std::vector<Index> effects = resolve_variables({to});
      for (const Index cause : resolve_variables({from})) {
        for (const Index effect : effects) found.push_back({cause, effect});
      }
    }
    return found;
  }

 private:
  const Dataset& dataset_;
  const std::vector<Index>& columns_;
};

void print_edges(const CausalResult& result, Console& console) {
  const Bootstrap& bootstrap = result.bootstrap;
  const auto listed_edges =
      std::span(result.edges).first(std::min(result.edges.size(), kMaxListedEdges));
  std::vector<std::string> arrows;
  std::size_t width = 0;
  for (const Edge& edge : listed_edges) {
    arrows.push_back(
        std::format("{} -> {}", result.variables[edge.cause], result.variables[edge.effect]));
    width = std::clamp<std::size_t>(arrows.back().size(), width, 60);
  }
  for (std::size_t index = 0; index < listed_edges.size(); ++index) {
    const Edge& edge = listed_edges[index];
    std::string line = std::format("  {:<{}} {:>10.4g}", arrows[index], width, edge.weight);
    if (bootstrap.n_resamples > 0) {
      const double probability = bootstrap.probability(edge.effect, edge.cause);
      line += std::format("  in {:3.0f}% of resamples", 100 * probability);
      if (probability > 0) {
        line += std::format(", {:.4g} to {:.4g}", bootstrap.low(edge.effect, edge.cause),
                            bootstrap.high(edge.effect, edge.cause));
      }
    }
    console.print_line(edge.identified ? line : line + "  (may point either way)");
  }
  if (listed_edges.size() < result.edges.size()) {
    console.print_line(std::format("  and {} more", result.edges.size() - listed_edges.size()));
  }
}

class CausalCommand final : public Command {
 public:
  void declare_arguments(Arguments& arguments) override {
    arguments.add_option("-o,--output", "DIR", "Output directory (default: unmix-out)",
                         output_directory_);
    arguments.add_enum_option("--method", "M", "Causal discovery algorithm", options_.method);
    arguments.add_option("--bootstrap", "N", "Resample N times, for each edge's probability",
                         options_.n_resamples);
    arguments.add_option("--confidence", "X",
                         "Confidence level of the bootstrap intervals (default: 0.95)",
                         options_.confidence);
    arguments.add_option("--seed", "S", "Random seed of the bootstrap (default: 0)", options_.seed);
    arguments.add_flag("--skip-missing", "Exclude rows with NaN or infinity",
                       options_.skip_missing);
    arguments.add_flag("--no-checks", "Don't test the assumptions", options_.check_assumptions,
                       false);
    arguments.begin_group("Prior knowledge, with columns given as for --channels");
    arguments.add_custom_option("--require", "CAUSE,EFFECT", "Require a directed path; repeatable",
                                make_path_parser(required_));
    arguments.add_custom_option("--forbid", "CAUSE,EFFECT", "Forbid a directed path; repeatable",
                                make_path_parser(forbidden_));
    arguments.add_option("--no-causes", "LIST", "Variables without incoming edges",
                         without_causes_);
    arguments.add_option("--no-effects", "LIST", "Variables without outgoing edges",
                         without_effects_);
    input_.declare_arguments(arguments,
                             "The table, with one column per variable; - is standard input");
    input_.declare_channel_selection(arguments);
  }

  ExitCode run(Console& console) override {
    const Dataset dataset = input_.open_dataset(console);
    const std::vector<Index> columns =
        select_causal_variables(dataset, input_.channel_selection, console.get_execution());
    for (const Index column : columns) {
      if (is_signal(dataset.get_channels()[column]) || !input_.channel_selection.include.empty())
        continue;
      console.print_note(
          std::format("Column '{}' may be a cause, so it is a variable of the graph.",
                      dataset.get_channel_names({column}).front()));
    }
    const VariableResolver resolver(dataset, columns);
    options_.prior = {.required_paths = resolver.resolve_edges(required_),
                      .forbidden_paths = resolver.resolve_edges(forbidden_),
                      .without_causes = resolver.resolve_variables(without_causes_),
                      .without_effects = resolver.resolve_variables(without_effects_)};
    options_.execution = console.get_execution();
    options_.on_resample = [&](int n_done) {
      console.print_progress(std::format("resample {} of {}", n_done, options_.n_resamples));
    };

    Outputs outputs(dataset.get_paths(), console.get_execution());
    outputs.claim_directory(output_directory_, "causal");
    OutputFile& edges_file = outputs.create(output_directory_ / "edges.csv");
    const RecordingPtr table = dataset.get_recording(columns);
    const CausalResult result = find_causes(*table, options_);

    console.print_line(std::format("Found {} edges among {} variables, from {} samples.",
                                   result.edges.size(), result.variables.size(), result.n_samples));
    print_edges(result, console);
    for (const Finding& finding : result.findings) console.print_warning(finding.message);
    const std::string json = causal_to_json(result);
    console.get_json() = Json::parse(json);
    edges_file.write(causal_to_csv(result));
    outputs.write(output_directory_ / "graph.json", json);
    outputs.write(output_directory_ / "graph.dot", causal_to_dot(result));
    outputs.write(output_directory_ / "report.html",
                  render_causal_report(result, table->info().source_name));
    console.commit_outputs(outputs);
    const bool has_converged =
        std::ranges::count(result.findings, Finding::Kind::not_converged, &Finding::kind) == 0;
    return has_converged ? ExitCode::success : ExitCode::not_converged;
  }

 private:
  InputOptions input_;
  CausalOptions options_;
  std::filesystem::path output_directory_ = "unmix-out";
  std::vector<NamedPath> required_;
  std::vector<NamedPath> forbidden_;
  std::vector<std::string> without_causes_;
  std::vector<std::string> without_effects_;
};

}  // namespace

std::unique_ptr<Command> make_causal_command() { return std::make_unique<CausalCommand>(); }

}  // namespace unmix::cli
