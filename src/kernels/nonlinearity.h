// Value types for the functions G that a pass applies to sources.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "unmix/density.h"

namespace unmix {

/// Maps y to the position (asinh((y - centre) / width) - offset) * scale.
struct Warp {
  double centre = 0;
  double width = 1;
  double offset = 0;
  double scale = 1;
};

inline constexpr int kHistogramBins = 128;

/// G as a piecewise cubic, one piece per unit interval of position. The table fits in a few
/// registers.
struct PiecewiseCubic {
  static constexpr int kMaxPieces = 32;
  template <class T>
  using CoefficientTable = std::array<std::array<T, kMaxPieces>, 4>;

  Warp warp;
  int n_pieces = 0;
  // The same coefficients, in one layout for each vector type.
  CoefficientTable<double> doubles{};
  CoefficientTable<float> floats{};
  alignas(16) std::array<std::array<float, 4>, kMaxPieces> floats_by_piece{};
};

struct Nonlinearity {
  enum class Kind : std::uint8_t {
    log_cosh,   ///< log cosh(a y) / a
    gauss,      ///< -exp(-a y^2 / 2) / a
    odd_gauss,  ///< y exp(-y^2 / 2)
    cubic,      ///< y^3 / 3
    quartic,    ///< y^4 / 4
    student,    ///< (a + 1) / 2 log(1 + y^2 / a)
    power,      ///< (y^2 + kSmoothing^2)^(a / 2) / a
    piecewise,  ///< Given by `pieces`.
    custom,     ///< Given by `function`. It has no kernel.
  };
  /// Makes |y|^a differentiable at zero.
  static constexpr double kSmoothing = 0.01;

  Kind kind = Kind::log_cosh;
  double a = 1;
  std::shared_ptr<const PiecewiseCubic> pieces{};
  std::shared_ptr<const ScoreFunction> function{};
};

}  // namespace unmix
