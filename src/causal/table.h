#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/thread_pool.h"
#include "unmix/fit.h"

namespace unmix::causal {

using Variables = std::vector<Index>;

/// The levels of a discrete variable, such as a five-point scale. All zero for any other.
struct LevelGrid {
  /// The range of the levels in units of their smallest gap, plus one.
  Index point_count = 0;
  /// The standard deviation of uniform noise that fills that gap.
  double dither_deviation = 0;
};

/// Standardised data. All methods operate on it, so the graph is independent of the input units.
struct Table {
  Matrix values{};  ///< variables x samples
  Matrix correlation{};
  Vector mean{};
  Vector deviation{};
  /// The standard deviation of each variable's quantization error (integer or few-digit storage).
  Vector rounding{};
  std::vector<LevelGrid> grids{};
  /// Dither from `make_dither`, with one value per sample.
  Vector noise{};

  [[nodiscard]] Index n_variables() const { return values.rows(); }
  [[nodiscard]] Index n_samples() const { return values.cols(); }

  /// Returns dither that distributes each value of `variable` over its quantization interval.
  /// Without it, ties give a quantized variable the lowest cost with no parents. `jitter` is the
  /// standard deviation of additional noise. The sign makes results invariant to negating the
  /// variable.
  [[nodiscard]] auto make_tie_dither(Index variable, double jitter = 0) const {
    const double tie_deviation = std::max(rounding[variable], grids[variable].dither_deviation);
    return noise * std::copysign(std::hypot(tie_deviation, jitter), values(variable, 0));
  }

  /// Whether `variable` may be a coarsely quantized continuous one. Under 4 grid points, values are
  /// treated as exact.
  [[nodiscard]] bool is_coarse_scale(Index variable) const {
    return grids[variable].point_count >= 4;
  }

  /// Like `make_tie_dither` for a discrete variable, but independent of that dither and of the
  /// other predictors' dither.
  [[nodiscard]] Vector make_predictor_dither(Index variable) const;
};

/// Returns the indices 0 to `count - 1`.
Variables make_variable_indices(Index count);

/// Formats `columns` for a message: "column 'a'", or "columns 'a', 'b' and 3". Truncates a long
/// list.
std::string describe_columns(const Recording& recording, std::span<const Index> columns);

/// Standardises `values`, one variable per row. `rounding` holds the standard deviations of their
/// quantization errors.
Table standardise_table(Matrix values, const Vector& rounding, ThreadPool& thread_pool);

Variables find_constant_variables(const Matrix& values);

/// Returns the earlier variables that determine the first linearly dependent variable, then that
/// variable. Empty if there is none.
Variables find_collinear_variables(const Table& table);

/// Returns the table of `rows`, or nullopt if a column becomes constant or collinear.
std::optional<Table> select_rows(const Table& table, std::span<const Index> rows,
                                 ThreadPool& thread_pool);

/// Convert weights between standardised units and the units of the data.
Matrix to_data_units(const Table& table, const Matrix& weights);
Matrix to_standard_units(const Table& table, const Matrix& effects);

/// Returns uniform noise of unit variance for tie breaking. Deterministic in `n_samples` and
/// `seed`.
Vector make_dither(Index n_samples, std::uint64_t seed);

/// Returns the residuals under `weights`, one variable per row.
Matrix compute_residuals(const Table& table, const Matrix& weights, ThreadPool& thread_pool);

}  // namespace unmix::causal
