#include "report/fit/scalp_map.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <utility>

#include "linalg/linalg.h"
#include "report/page.h"
#include "report/path.h"

namespace unmix::report {
namespace {

/// The square grid is mapped onto the head's disc. Its outermost ring is treated as below every
/// level and coincides with the next ring on the boundary, so every contour is closed and needs no
/// clipping.
constexpr int kGridSide = 39;
constexpr int kLevelCount = 7;
constexpr double kHeadRadius = 50;

using Point = std::array<double, 2>;

Point map_to_disc(double row, double column) {
  const double u = std::clamp(2 * (column - 1) / (kGridSide - 3) - 1, -1.0, 1.0);
  const double v = std::clamp(2 * (row - 1) / (kGridSide - 3) - 1, -1.0, 1.0);
  return {u * std::sqrt(1 - v * v / 2), v * std::sqrt(1 - u * u / 2)};
}

/// Returns the spline basis at `point`: one term per electrode, then 1, x and y.
Vector compute_spline_terms(const std::vector<Electrode>& electrodes, Point point) {
  Vector terms(electrodes.size() + 3);
  for (Index i = 0; i < std::ssize(electrodes); ++i) {
    const double distance = std::hypot(point[0] - electrodes[i].x, point[1] - electrodes[i].y);
    terms[i] = distance > 0 ? distance * distance * std::log(distance) : 0;
  }
  terms.tail(3) << 1, point[0], point[1];
  return terms;
}

Matrix compute_interpolation_matrix(const std::vector<Electrode>& electrodes) {
  const Index count = std::ssize(electrodes);
  Matrix system = Matrix::Zero(count + 3, count + 3);
  for (Index i = 0; i < count; ++i) {
    system.row(i) = system.col(i) =
        compute_spline_terms(electrodes, {electrodes[i].x, electrodes[i].y});
  }
  // Regularise, because coincident or collinear electrodes make the system singular.
  system.diagonal().head(count).setConstant(1e-4);
  system.diagonal().tail(3).setConstant(-1e-6);
  Matrix terms(kGridSide * kGridSide, count + 3);
  for (int node = 0; node < terms.rows(); ++node) {
    const auto [row, column] = std::div(node, kGridSide);
    terms.row(node) = compute_spline_terms(electrodes, map_to_disc(row, column));
  }
  return compute_product(terms, invert_matrix(system).leftCols(count));
}

/// Marching squares. Edge 2n runs right from node n, and edge 2n + 1 runs down. Returns the next
/// edge along the contour for each edge that the contour crosses, and -1 for the others.
std::vector<int> link_crossings(const Vector& grid, double level) {
  std::vector<int> next(2 * grid.size(), -1);
  for (int row = 0; row + 1 < kGridSide; ++row) {
    for (int node = row * kGridSide; node + 1 < (row + 1) * kGridSide; ++node) {
      const std::array corners{node, node + 1, node + kGridSide + 1, node + kGridSide};
      const std::array edges{2 * node, 2 * node + 3, 2 * (node + kGridSide), 2 * node + 1};
      const auto is_above = [&](int corner) { return grid[corners[corner % 4]] > level; };
      for (int entry = 0; entry < 4; ++entry) {
        if (is_above(entry) || !is_above(entry + 1)) continue;
        int exit = entry + 1;
        while (is_above(exit + 1)) ++exit;
        next[edges[entry]] = edges[exit % 4];
      }
    }
  }
  return next;
}

/// Returns the boundary of the region where `grid` exceeds `level`.
Path trace_contour(const Vector& grid, double level) {
  std::vector<int> next = link_crossings(grid, level);
  Path path;
  for (int start = 0; start < std::ssize(next); ++start) {
    for (int edge = start; next[edge] >= 0; edge = std::exchange(next[edge], -1)) {
      const auto [node, is_vertical] = std::div(edge, 2);
      const auto [row, column] = std::div(node, kGridSide);
      const double fraction =
          (level - grid[node]) / (grid[node + (is_vertical == 1 ? kGridSide : 1)] - grid[node]);
      const auto [x, y] =
          map_to_disc(row + is_vertical * fraction, column + (1 - is_vertical) * fraction);
      path.add_point(kHeadRadius * x, -kHeadRadius * y);
    }
    path.end_subpath();
  }
  return path;
}

Vector clear_border(Vector grid) {
  Eigen::Map<Matrix> square(grid.data(), kGridSide, kGridSide);
  for (const int side : {0, kGridSide - 1}) {
    square.row(side).setZero();
    square.col(side).setZero();
  }
  return grid;
}

}  // namespace

ScalpMapper::ScalpMapper(std::vector<Electrode> electrodes) : electrodes_(std::move(electrodes)) {
  double max_radius = 1;
  for (const Electrode& electrode : electrodes_) {
    max_radius = std::max(max_radius, std::hypot(electrode.x, electrode.y));
  }
  Path dots;
  for (Electrode& electrode : electrodes_) {
    electrode.x *= 0.94 / max_radius;
    electrode.y *= 0.94 / max_radius;
    dots.add_dot(kHeadRadius * electrode.x, -kHeadRadius * electrode.y);
  }
  interpolation_ = compute_interpolation_matrix(electrodes_);
  head_ = render_template("head.html", TemplateContext().set_text("electrodes", dots.data()));
}

Html ScalpMapper::render_map(const Vector& weights) const {
  Vector placed(electrodes_.size());
  for (Index i = 0; i < placed.size(); ++i) placed[i] = weights[electrodes_[i].channel];
  const double max_magnitude = placed.cwiseAbs().maxCoeff();
  if (!(max_magnitude > 0)) return head_;
  const Vector grid = interpolation_ * (placed / max_magnitude);
  Html shapes;
  for (const double sign : {1, -1}) {
    const Vector bordered = clear_border(sign * grid);
    for (int level = 0; level < kLevelCount; ++level) {
      const Path path = trace_contour(bordered, (level + 0.5) / kLevelCount);
      if (path.data().empty()) break;
      shapes.markup += std::format(R"(<path class="contour {}" d="{}z"/>)",
                                   sign > 0 ? "red" : "blue", path.data());
    }
  }
  return shapes + head_;
}

}  // namespace unmix::report
