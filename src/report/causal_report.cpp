
#include <algorithm>
#include <cmath>
#include <format>

#include "report/graph_layout.h"
#include "report/page.h"
#include "report/plot.h"

namespace unmix::report {
namespace {

/// Size limits that keep the graph, the table and the heat maps legible.
constexpr Index kMaxDrawnEdges = 120;
constexpr Index kMaxLabelledEdges = 30;
constexpr Index kMaxListedEdges = 2000;
constexpr Index kMaxHeatMapVariables = 100;

/// Returns up to `max_count` edges with the largest absolute standardised weight, in input order.
std::vector<Edge> select_strongest_edges(std::vector<Edge> edges, Index max_count) {
  if (std::ssize(edges) <= max_count) return edges;
  std::vector<double> sizes;
  sizes.reserve(edges.size());
  for (const Edge& edge : edges) sizes.push_back(std::abs(edge.standardised_weight));
  std::ranges::nth_element(sizes, sizes.begin() + max_count, std::greater());
  std::erase_if(edges, [&](const Edge& edge) {
    return std::abs(edge.standardised_weight) <= sizes[max_count];
  });
  return edges;
}

class GraphRenderer {
 public:
  explicit GraphRenderer(const CausalResult& result)
      : result_(result),
        edges_(select_strongest_edges(result.edges, kMaxDrawnEdges)),
        layout_(compute_graph_layout(std::ssize(result.variables), edges_)) {
    for (const std::string& name : result.variables) {
      const auto length = static_cast<double>(std::min(name.size(), kMaxLabelLength));
      node_width_ = std::max(node_width_, 7.5 * length + 18);
    }
    const auto n_gaps = static_cast<double>(layout_.n_columns - 1);
    gap_ = std::clamp((1110 - node_width_) / n_gaps - node_width_, 44.0, 150.0);
  }

  [[nodiscard]] Html to_html() const {
    std::vector<TemplateContext> nodes;
    for (Index variable = 0; variable < std::ssize(result_.variables); ++variable) {
      if (layout_.nodes[variable].column >= 0) nodes.push_back(make_node_context(variable));
    }
    std::vector<TemplateContext> arrows;
    for (Index index = 0; index < std::ssize(edges_); ++index)
      arrows.push_back(make_arrow_context(index));
    const double width = static_cast<double>(layout_.n_columns) * (node_width_ + gap_) - gap_ + 2;
    return render_template("graph.html", TemplateContext()
                                             .set_text("width", format_pixels(width))
                                             .set_text("height", format_pixels(layout_.height))
                                             .set_text("node_width", format_pixels(node_width_))
                                             .set_list("nodes", std::move(nodes))
                                             .set_list("arrows", std::move(arrows)));
  }

 private:
  static constexpr std::size_t kMaxLabelLength = 16;

  static std::string format_pixels(double value) { return std::format("{:.1f}", value); }

  [[nodiscard]] double get_left_x(Index node_index) const {
    return 1 + static_cast<double>(layout_.nodes[node_index].column) * (node_width_ + gap_);
  }

  [[nodiscard]] TemplateContext make_node_context(Index variable) const {
    return std::move(
        TemplateContext()
            .set_text("name", result_.variables[variable])
            .set_text("label", truncate_label(result_.variables[variable], kMaxLabelLength))
            .set_text("x", format_pixels(get_left_x(variable)))
            .set_text("y", format_pixels(layout_.nodes[variable].y)));
  }

  [[nodiscard]] TemplateContext make_arrow_context(Index index) const {
    const Edge& edge = edges_[index];
    const std::vector<Index>& route = layout_.routes[index];
    const auto get_y = [&](std::size_t step) { return layout_.nodes[route[step]].y; };
    // Offset the arrowhead along the node's side, so that incoming arrowheads do not coincide.
    const std::size_t last = route.size() - 1;
    const double tip_y = get_y(last) + 11 * std::tanh((get_y(last - 1) - get_y(last)) / 70);
    std::string path = std::format("M{:.1f} {:.1f}", get_left_x(route[0]) + node_width_, get_y(0));
    for (std::size_t step = 1; step <= last; ++step) {
      const double x = get_left_x(route[step]);
      path +=
          std::format("H{0:.1f}C{1:.1f} {2:.1f} {1:.1f} {3:.1f} {4:.1f} {3:.1f}", x - gap_,
                      x - gap_ / 2 - 4, get_y(step - 1), step == last ? tip_y : get_y(step), x - 8);
    }
    const std::string weight = std::format("{:.3g}", edge.weight);
    const bool skips_columns = last > 1;
    return std::move(
        TemplateContext()
            .set_text("path", path)
            .set_text("tip", std::format("{:.1f} {:.1f}", get_left_x(route[last]), tip_y))
            .set_text("ink", std::string(get_css_class(edge.weight > 0 ? Color::blue : Color::red)))
            .set_text("thickness",
                      format_pixels(0.8 + 2.4 * std::min(std::abs(edge.standardised_weight), 1.0)))
            .set_flag("doubtful", !edge.identified)
            .set_text("name", std::format("{} → {}: {}", result_.variables[edge.cause],
                                          result_.variables[edge.effect], weight))
            .set_text("label", std::ssize(edges_) <= kMaxLabelledEdges ? weight : "")
            .set_text("x", format_pixels(get_left_x(route[1]) +
                                         (skips_columns ? node_width_ / 2 : -gap_ / 2 - 4)))
            .set_text("y", format_pixels(skips_columns ? get_y(1) : (get_y(0) + tip_y) / 2)));
  }

  const CausalResult& result_;
  std::vector<Edge> edges_;
  GraphLayout layout_;
  double node_width_ = 48;
  double gap_ = 0;
};

std::string format_truncation_note(const CausalResult& result, Index max_count) {
  if (std::ssize(result.edges) <= max_count) return "";
  return std::format(" These are the strongest {} of {} edges.", max_count, result.edges.size());
}

Html render_graph_section(const CausalResult& result) {
  if (result.edges.empty()) return render_paragraph("No variable was found to affect another.");
  return render_figure(
      "Causes on the left, effects on the right", GraphRenderer(result).to_html(),
      "A blue arrow raises its effect and a red one lowers it; the thicker, the stronger. "
      "A dashed one may point either way. Variables without an edge are not drawn." +
          format_truncation_note(result, kMaxDrawnEdges));
}

Html render_edges_section(const CausalResult& result) {
  const Bootstrap& bootstrap = result.bootstrap;
  std::vector<std::string> header{"Cause",  "Effect",       "Direction",
                                  "Weight", "Standardised", "Total effect"};
  if (bootstrap.n_resamples > 0) {
    header.emplace_back("Probability");
    header.push_back(std::format("{:g}% interval", 100 * bootstrap.confidence));
  }
  const char* direction_status = result.checks.negentropy.size() > 0 ? "identified" : "not checked";
  std::vector<std::vector<std::string>> rows;
  for (const Edge& edge : select_strongest_edges(result.edges, kMaxListedEdges)) {
    rows.push_back({result.variables[edge.cause], result.variables[edge.effect],
                    edge.identified ? direction_status : "either way",
                    std::format("{:.4g}", edge.weight),
                    std::format("{:.2f}", edge.standardised_weight),
                    std::format("{:.4g}", edge.total_effect)});
    if (bootstrap.n_resamples == 0) continue;
    const double probability = bootstrap.probability(edge.effect, edge.cause);
    rows.back().push_back(std::format("{:.0f}%", 100 * probability));
    rows.back().push_back(probability == 0 ? ""
                                           : std::format("{:.4g} to {:.4g}",
                                                         bootstrap.low(edge.effect, edge.cause),
                                                         bootstrap.high(edge.effect, edge.cause)));
  }
  return render_paragraph(
             "The weight is how much the effect moves, in its own units, when the cause rises by "
             "one and the other causes are held. The total effect adds every longer path." +
             format_truncation_note(result, kMaxListedEdges)) +
         render_table(header, rows, 3);
}

Html render_heat_map_section(const CausalResult& result) {
  const std::vector<Index>& order = result.graph.order;
  std::vector<std::string> names;
  names.reserve(order.size());
  for (const Index variable : order) names.push_back(result.variables[variable]);
  std::vector<Html> parts;
  if (result.checks.independence.size() > 0) {
    Matrix negative_log_p = -result.checks.independence(order, order).array().max(1e-300).log10();
    negative_log_p.diagonal().setZero();
    parts.push_back(render_figure("Dependence left between residuals",
                                  render_heat_map("Dependence of each pair of residuals", 535,
                                                  view_rows(negative_log_p), 10, "-log10 p", names),
                                  "If the model holds, every square is pale."));
  }
  if (result.bootstrap.n_resamples > 0) {
    const Matrix probability = result.bootstrap.probability(order, order);
    parts.push_back(render_figure(
        "How often each edge is found",
        render_heat_map("Probability of each edge", 535, view_rows(probability), 1, "probability",
                        names),
        "From the column's variable to the row's. Above the diagonal it is against the order."));
  }
  if (parts.size() == 1) parts.emplace_back();
  return parts.empty() ? Html{} : render_columns(parts);
}

Html render_findings_section(const CausalResult& result) {
  Html body;
  for (const Finding& finding : result.findings)
    body += render_notice(Severity::warning, finding.message);
  const AssumptionChecks& checks = result.checks;
  if (checks.negentropy.size() == 0) {
    body += render_notice(Severity::note, "The assumptions were not checked.");
  } else if (checks.gaussian_variables.size() < 2 && checks.dependent_pairs.empty()) {
    body += render_notice(Severity::success,
                          "The residuals look independent and non-Gaussian, as LiNGAM assumes.");
  }
  return body;
}

}  // namespace
}  // namespace unmix::report

std::string unmix::render_causal_report(const CausalResult& result, const std::string& title) {
  report::Page page{.kind = "Causal report",
                    .title = title.empty() ? "Causal graph" : title,
                    .summary_items = {{"Variables", std::to_string(result.variables.size())},
                                      {"Samples", std::to_string(result.n_samples)},
                                      {"Edges", std::to_string(result.edges.size())},
                                      {"Method", std::string(to_string(result.method))}},
                    .sections = {{"Assumptions", report::render_findings_section(result)},
                                 {"Graph", report::render_graph_section(result)}},
                    .styles = {"graph.css"}};
  if (result.bootstrap.n_resamples > 0) {
    page.summary_items.push_back({"Resamples", std::to_string(result.bootstrap.n_resamples)});
  }
  if (!result.edges.empty())
    page.sections.push_back({"Edges", report::render_edges_section(result)});
  if (std::ssize(result.variables) <= report::kMaxHeatMapVariables) {
    Html heat_maps = report::render_heat_map_section(result);
    if (!heat_maps.markup.empty()) page.sections.push_back({"Pairs", std::move(heat_maps)});
  }
  return report::render_page(page);
}
