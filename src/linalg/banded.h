#pragma once

#include <array>

#include "unmix/matrix.h"

namespace unmix {

/// A symmetric matrix with three superdiagonals, as for cubic splines. `bands(i, d)` is entry (i, i
/// + d), or 0 beyond the last column.
template <int kSize>
struct BandedMatrix {
  static constexpr int kBands = 4;
  using Column = Eigen::Matrix<double, kSize, 1, Eigen::DontAlign>;
  Eigen::Matrix<double, kSize, kBands, Eigen::DontAlign> bands;

  [[nodiscard]] Column multiply_vector(const Column& x) const {
    Column result = bands.col(0).cwiseProduct(x);
    for (int d = 1; d < kBands; ++d) {
      result.head(kSize - d) += bands.col(d).head(kSize - d).cwiseProduct(x.tail(kSize - d));
      result.tail(kSize - d) += bands.col(d).head(kSize - d).cwiseProduct(x.head(kSize - d));
    }
    return result;
  }

  // The recurrences below keep their state in local variables: through memory, the latency of the
  // previous row would dominate the time of a small fit.

  /// Factorises in place as U^T D U, storing 1 / D on the diagonal and the unit upper triangular U
  /// in the other bands.
  void factorise() {
    // The accumulated updates that earlier rows subtract from the entries (i + r, i + c).
    double update00 = 0, update01 = 0, update02 = 0, update11 = 0, update12 = 0, update22 = 0;
    for (int i = 0; i < kSize; ++i) {
      const double inverse = 1 / (bands(i, 0) - update00);
      const double first = bands(i, 1) - update01;
      const double second = bands(i, 2) - update02;
      const double third = bands(i, 3);
      bands.row(i) << inverse, first * inverse, second * inverse, third * inverse;
      update00 = update11 + first * first * inverse;
      update01 = update12 + first * second * inverse;
      update02 = first * third * inverse;
      update11 = update22 + second * second * inverse;
      update12 = second * third * inverse;
      update22 = third * third * inverse;
    }
  }

  /// Solves for the right-hand side `x`. Requires a prior call of `factorise`.
  [[nodiscard]] Column solve(Column x) const {
    std::array<double, 3> updates{};
    for (int i = 0; i < kSize; ++i) {
      const double value = x[i] -= updates[0];
      updates = {updates[1] + bands(i, 1) * value, updates[2] + bands(i, 2) * value,
                 bands(i, 3) * value};
    }
    std::array<double, 3> next_values{};
    for (int i = kSize - 1; i >= 0; --i) {
      x[i] = x[i] * bands(i, 0) - dot_superdiagonals(i, next_values);
      next_values = {x[i], next_values[0], next_values[1]};
    }
    return x;
  }

  /// trace(inverse(this) * other), after `factorise`. It needs only the bands of the inverse, which
  /// Takahashi's recurrence gives.
  [[nodiscard]] double compute_solution_trace(const BandedMatrix& other) const {
    std::array<std::array<double, 3>, 3>
        inverse_block{};  // The inverse's block from (i + 1, i + 1).
    double trace = 0;
    for (int i = kSize - 1; i >= 0; --i) {
      const std::array row{-dot_superdiagonals(i, inverse_block[0]),
                           -dot_superdiagonals(i, inverse_block[1]),
                           -dot_superdiagonals(i, inverse_block[2])};
      const double diagonal = bands(i, 0) - dot_superdiagonals(i, row);
      trace += diagonal * other.bands(i, 0) + 2 * other.dot_superdiagonals(i, row);
      inverse_block = {{{diagonal, row[0], row[1]},
                        {row[0], inverse_block[0][0], inverse_block[0][1]},
                        {row[1], inverse_block[0][1], inverse_block[1][1]}}};
    }
    return trace;
  }

  /// The dot product of `values` and the three superdiagonal entries of row `i`.
  [[nodiscard]] double dot_superdiagonals(int i, const std::array<double, 3>& values) const {
    return bands(i, 3) * values[2] + bands(i, 2) * values[1] + bands(i, 1) * values[0];
  }
};

}  // namespace unmix
