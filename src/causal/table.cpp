#include "causal/table.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <numbers>
#include <numeric>

#include "causal/regression.h"
#include "core/random.h"
#include "linalg/large_matrix.h"
#include "measures/signals.h"

namespace unmix::causal {
namespace {

/// A column is collinear if its residual variance fraction, given the others, is below this.
constexpr double kMinResidualVariance = 1e-12;
/// Below this fraction, a column is also collinear if quantization noise explains its residual.
constexpr double kMaxQuantizationVariance = 1e-4;

/// A variable with more distinct values is continuous, and `Table::rounding` covers its ties.
constexpr std::size_t kMaxLevelCount = 32;

LevelGrid find_level_grid(std::span<const double> values) {
  // In a short table, few distinct values are levels only if they repeat.
  const std::size_t max_level_count = std::min(kMaxLevelCount, values.size() / 2);
  std::vector<double> levels;
  for (const double value : values) {
    const auto next = std::ranges::lower_bound(levels, value);
    if (next != levels.end() && *next == value) continue;
    if (levels.size() == max_level_count) return {};
    levels.insert(next, value);
  }
  const double range = levels.back() - levels.front();
  double gap = range;
  for (std::size_t i = 1; i < levels.size(); ++i) gap = std::min(gap, levels[i] - levels[i - 1]);
  // Levels on a finer grid are sums of discrete terms, and their fine structure identifies the
  // causes.
  if (range >= kMaxLevelCount * gap) return {};
  return {.point_count = std::lround(range / gap) + 1, .dither_deviation = gap / std::sqrt(12.0)};
}

}  // namespace

Vector Table::make_predictor_dither(Index variable) const {
  const Index shift = (variable + 1) * n_samples() / (n_variables() + 1);
  Vector rotated(n_samples());
  std::ranges::rotate_copy(noise, noise.begin() + shift, rotated.begin());
  return rotated * std::copysign(grids[variable].dither_deviation, values(variable, 0));
}

Variables make_variable_indices(Index count) {
  Variables variables(count);
  std::iota(variables.begin(), variables.end(), 0);
  return variables;
}

std::string describe_columns(const Recording& recording, std::span<const Index> columns) {
  constexpr Index kMaxListedColumns = 12;
  const Index count = std::ssize(columns);
  std::string text = count == 1 ? "column " : "columns ";
  for (Index i = 0; i < std::min(count, kMaxListedColumns); ++i) {
    if (i > 0) text += i + 1 == count ? " and " : ", ";
    const std::string& name = recording.info().channels[columns[i]].name;
    text += name.empty() ? std::to_string(columns[i]) : std::format("'{}'", name);
  }
  if (count > kMaxListedColumns) text += std::format(" and {} more", count - kMaxListedColumns);
  return text;
}

Table standardise_table(Matrix values, const Vector& rounding, ThreadPool& thread_pool) {
  const auto count = static_cast<double>(values.cols());
  Table table{.mean = Vector(values.rows()),
              .deviation = Vector(values.rows()),
              .grids = std::vector<LevelGrid>(values.rows())};
  thread_pool.run_tasks(values.rows(), [&](Index variable, int /*worker*/) {
    auto row = values.row(variable);
    table.mean[variable] = row.mean();
    row.array() -= table.mean[variable];
    table.deviation[variable] = row.stableNorm() / std::sqrt(count);
    row /= table.deviation[variable];
    table.grids[variable] = find_level_grid(get_signal(values, variable));
  });
  table.correlation = compute_scatter_matrix(values, thread_pool) / count;
  table.values = std::move(values);
  table.noise = make_dither(table.n_samples(), 0);
  table.rounding = rounding.cwiseQuotient(table.deviation);
  return table;
}

Variables find_constant_variables(const Matrix& values) {
  Variables constant;
  for (Index variable = 0; variable < values.rows(); ++variable) {
    if (is_constant(get_signal(values, variable))) constant.push_back(variable);
  }
  return constant;
}

Variables find_collinear_variables(const Table& table) {
  Regression regression(table.correlation);
  for (Index variable = 0; variable < table.n_variables(); ++variable) {
    if (const double residual_variance = regression.compute_residual_variance(variable);
        residual_variance < kMaxQuantizationVariance) {
      const Vector weights = regression.compute_weights(variable);
      const double quantization_variance =
          std::pow(table.rounding[variable], 2) +
          weights.cwiseProduct(table.rounding.head(variable)).squaredNorm();
      if (residual_variance < std::max(kMinResidualVariance, 2 * quantization_variance)) {
        Variables involved = make_variable_indices(variable);
        const double min_weight = std::max(1e-6, std::sqrt(residual_variance));
        std::erase_if(involved, [&](Index other) { return std::abs(weights[other]) < min_weight; });
        involved.push_back(variable);
        return involved;
      }
    }
    regression.add_predictor(variable);
  }
  return {};
}

std::optional<Table> select_rows(const Table& table, std::span<const Index> rows,
                                 ThreadPool& thread_pool) {
  Matrix values = table.values(Eigen::indexing::all, rows);
  if (!find_constant_variables(values).empty()) return std::nullopt;
  Table selected = standardise_table(std::move(values), table.rounding, thread_pool);
  if (!find_collinear_variables(selected).empty()) return std::nullopt;
  selected.mean = table.mean + selected.mean.cwiseProduct(table.deviation);
  selected.deviation.array() *= table.deviation.array();
  return selected;
}

Matrix to_data_units(const Table& table, const Matrix& weights) {
  return table.deviation.asDiagonal() * weights * table.deviation.cwiseInverse().asDiagonal();
}

Matrix to_standard_units(const Table& table, const Matrix& effects) {
  return table.deviation.cwiseInverse().asDiagonal() * effects * table.deviation.asDiagonal();
}

Vector make_dither(Index n_samples, std::uint64_t seed) {
  Random random(Random(seed).draw_bits());
  return Vector::NullaryExpr(n_samples,
                             [&] { return std::numbers::sqrt3 * random.draw_signed_uniform(); });
}

Matrix compute_residuals(const Table& table, const Matrix& weights, ThreadPool& thread_pool) {
  Matrix residuals = allocate_large_matrix(table.n_variables(), table.n_samples());
  residuals = table.values;
  multiply_signals(Matrix::Identity(weights.rows(), weights.cols()) - weights, residuals,
                   thread_pool);
  return residuals;
}

}  // namespace unmix::causal
