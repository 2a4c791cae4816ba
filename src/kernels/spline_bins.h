// Cubic B-splines over the bins of a histogram: the inner loops of learning a density.
#pragma once

#include <array>

#include "kernels/nonlinearity.h"

namespace unmix::kernels {

inline constexpr int kSplinePieces = PiecewiseCubic::kMaxPieces;
inline constexpr int kSplines = kSplinePieces + 3;
inline constexpr int kBinsPerPiece = kHistogramBins / kSplinePieces;

/// One value per bin, indexed as [bin within the piece][piece], so that vector lanes span pieces.
using BinTable = std::array<std::array<double, kSplinePieces>, kBinsPerPiece>;

/// For values v, and the matrix B of each spline at each bin.
struct SplineSums {
  std::array<double, kSplines> totals;  ///< B^T v
  /// The diagonal of B^T diag(v) B and its three superdiagonals, padded with trailing zeros.
  std::array<std::array<double, kSplines>, 4> overlaps;
};

SplineSums sum_over_bins(const BinTable& values);

/// The same for v = exposures exp(B coefficients), where there are `kSplines` coefficients.
SplineSums sum_expected_counts(const BinTable& exposures, const double* coefficients);

}  // namespace unmix::kernels
