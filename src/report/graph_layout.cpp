#include "report/graph_layout.h"

#include <algorithm>
#include <limits>

namespace unmix::report {
namespace {

constexpr double kNodeSpacing = 50;
constexpr double kDummyNodeSpacing = 20;

void assign_columns(const std::vector<Edge>& edges, GraphLayout& layout) {
  auto& nodes = layout.nodes;
  std::vector<Index> latest(nodes.size(), std::ssize(nodes));
  for (const Edge& edge : edges) {
    nodes[edge.cause].column = std::max<Index>(nodes[edge.cause].column, 0);
    nodes[edge.effect].column = std::max(nodes[edge.effect].column, nodes[edge.cause].column + 1);
    layout.n_columns = std::max(layout.n_columns, nodes[edge.effect].column + 1);
  }
  // Move a variable without causes to the column before its leftmost effect.
  for (const Edge& edge : edges) {
    latest[edge.cause] = std::min(latest[edge.cause], nodes[edge.effect].column - 1);
  }
  for (Index variable = 0; variable < std::ssize(nodes); ++variable) {
    if (nodes[variable].column == 0) nodes[variable].column = latest[variable];
  }
}

void route_edges(const std::vector<Edge>& edges, GraphLayout& layout) {
  for (const Edge& edge : edges) {
    std::vector<Index> route{edge.cause};
    for (Index column = layout.nodes[edge.cause].column + 1;
         column < layout.nodes[edge.effect].column; ++column) {
      route.push_back(std::ssize(layout.nodes));
      layout.nodes.push_back({.column = column});
    }
    route.push_back(edge.effect);
    layout.routes.push_back(std::move(route));
  }
}

/// Moves each node of `column` towards the mean y of its neighbours, subject to the minimum
/// spacing.
void relax_column(std::vector<Index>& column, const std::vector<std::vector<Index>>& neighbours,
                  Index n_variables, std::vector<GraphLayout::Node>& nodes) {
  for (const Index node : column) {
    double sum = 0;
    for (const Index neighbour : neighbours[node]) sum += nodes[neighbour].y;
    nodes[node].y = sum / static_cast<double>(neighbours[node].size());
  }
  std::ranges::stable_sort(column, {}, [&](Index node) { return nodes[node].y; });
  // Shifting nodes only down, or only up, satisfies the spacing constraints; so does the mean of
  // both.
  const auto get_spacing = [&](Index i) {
    return column[i] < n_variables ? kNodeSpacing : kDummyNodeSpacing;
  };
  std::vector<double> down;
  for (const Index node : column) down.push_back(nodes[node].y);
  std::vector<double> shifted_up = down;
  for (Index i = 1, j = std::ssize(column) - 2; j >= 0; ++i, --j) {
    down[i] = std::max(down[i], down[i - 1] + (get_spacing(i - 1) + get_spacing(i)) / 2);
    shifted_up[j] =
        std::min(shifted_up[j], shifted_up[j + 1] - (get_spacing(j) + get_spacing(j + 1)) / 2);
  }
  for (Index i = 0; i < std::ssize(column); ++i) nodes[column[i]].y = (down[i] + shifted_up[i]) / 2;
}

}  // namespace

GraphLayout compute_graph_layout(Index n_variables, const std::vector<Edge>& edges) {
  constexpr int kIterationCount = 30;
  GraphLayout layout{.nodes = std::vector<GraphLayout::Node>(n_variables)};
  assign_columns(edges, layout);
  route_edges(edges, layout);

  std::vector<std::vector<Index>> neighbours(layout.nodes.size());
  std::vector<std::vector<Index>> columns(layout.n_columns);
  for (const std::vector<Index>& route : layout.routes) {
    for (std::size_t i = 0; i < route.size(); ++i) {
      const Index node = route[i];
      if (neighbours[node].empty()) columns[layout.nodes[node].column].push_back(node);
      if (i > 0) neighbours[node].push_back(route[i - 1]);
      if (i + 1 < route.size()) neighbours[node].push_back(route[i + 1]);
    }
  }
  for (int iteration = 0; iteration < kIterationCount; ++iteration) {
    for (auto& column : columns) relax_column(column, neighbours, n_variables, layout.nodes);
    std::ranges::reverse(columns);
  }

  double top = std::numeric_limits<double>::infinity();
  for (const auto& column : columns) top = std::min(top, layout.nodes[column.front()].y);
  for (GraphLayout::Node& node : layout.nodes) {
    node.y += kNodeSpacing / 2 - top;
    if (node.column >= 0) layout.height = std::max(layout.height, node.y + kNodeSpacing / 2);
  }
  return layout;
}

}  // namespace unmix::report
