#include "causal/outlier_rows.h"

#include <algorithm>
#include <cmath>

#include "causal/order_search.h"
#include "measures/signals.h"

namespace unmix::causal {
namespace {

/// A value is an outlier beyond this many standard deviations of the inliers.
constexpr double kOutlierThreshold = 8;
/// The maximum outlier fraction per residual. Without it, sparse noise would be trimmed entirely.
constexpr double kMaxOutlierFraction = 0.05;
/// Rows are removed only if outliers inflate a residual's variance by at least this factor.
constexpr double kMinVarianceInflation = 1.5;

/// Statistics of the residual values between `low` and `high`.
struct InlierStatistics {
  double low = 0;
  double high = 0;
  Index count = 0;
  double mean = 0;
  double variance = 0;

  [[nodiscard]] bool contains(double value) const { return value > low && value < high; }
};

InlierStatistics compute_inlier_statistics(std::span<const double> values, double low,
                                           double high) {
  InlierStatistics inliers{.low = low, .high = high};
  const Eigen::Map<const Eigen::ArrayXd> all(values.data(), std::ssize(values));
  const auto is_inside = all > low && all < high;
  inliers.count = is_inside.count();
  inliers.mean = is_inside.select(all, 0).sum() / static_cast<double>(inliers.count);
  inliers.variance =
      is_inside.select(all - inliers.mean, 0).square().sum() / static_cast<double>(inliers.count);
  return inliers;
}

/// Narrows the interval iteratively, since large outliers mask smaller ones.
InlierStatistics trim_outliers(std::span<const double> values, InlierStatistics inliers) {
  const double min_count = (1 - kMaxOutlierFraction) * static_cast<double>(values.size());
  while (true) {
    const double radius = kOutlierThreshold * std::sqrt(inliers.variance);
    const InlierStatistics next =
        compute_inlier_statistics(values, std::max(inliers.low, inliers.mean - radius),
                                  std::min(inliers.high, inliers.mean + radius));
    if (next.count == inliers.count || static_cast<double>(next.count) < min_count) return inliers;
    inliers = next;
  }
}

}  // namespace

std::optional<Table> remove_outlier_rows(const Table& table, const Matrix& effects,
                                         ThreadPool& thread_pool) {
  const Matrix residuals = compute_residuals(table, to_standard_units(table, effects), thread_pool);
  std::vector<InlierStatistics> bulks(table.n_variables());
  Vector inflation(table.n_variables());
  for_each_signal(residuals, thread_pool, [&](Index variable) {
    const InlierStatistics all =
        compute_inlier_statistics(get_signal(residuals, variable), -INFINITY, INFINITY);
    bulks[variable] = trim_outliers(get_signal(residuals, variable), all);
    inflation[variable] = all.variance / bulks[variable].variance;
  });
  if (inflation.maxCoeff() < kMinVarianceInflation) return std::nullopt;

  std::vector<Index> rows = make_variable_indices(table.n_samples());
  for (Index variable = 0; variable < table.n_variables(); ++variable) {
    std::erase_if(rows,
                  [&](Index row) { return !bulks[variable].contains(residuals(variable, row)); });
  }
  if (std::ssize(rows) < 2 * table.n_variables() + 5) return std::nullopt;
  return select_rows(table, rows, thread_pool);
}

double compute_graph_cost(const Table& table, const Matrix& effects, ThreadPool& thread_pool) {
  Matrix residuals = compute_residuals(table, to_standard_units(table, effects), thread_pool);
  Vector costs(table.n_variables());
  for_each_signal(residuals, thread_pool, [&](Index variable) {
    residuals.row(variable) += table.make_tie_dither(variable).transpose();
    costs[variable] = compute_residual_cost(table, residuals.row(variable).cast<float>(),
                                            (effects.row(variable).array() != 0).count());
  });
  return costs.sum();
}

}  // namespace unmix::causal
