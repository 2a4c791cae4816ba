// Scalar reference implementations of the kernels' formulas, using the standard library.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>
#include <vector>

#include "densities/nonlinearities.h"

namespace unmix {

inline double compute_reference_position(const Warp& warp, double y) {
  return (std::asinh((y - warp.centre) / warp.width) - warp.offset) * warp.scale;
}

/// Adds `y` to the two nearest bins of `counts`, with linear interpolation weights.
inline void add_reference_count(const Warp& warp, double y, std::span<double> counts) {
  const auto last = static_cast<double>(counts.size() - 1);
  const double position = std::clamp(compute_reference_position(warp, y), 0.0, last);
  const double lower_bin = std::min(std::floor(position), last - 1);
  counts[static_cast<std::size_t>(lower_bin)] += lower_bin + 1 - position;
  counts[static_cast<std::size_t>(lower_bin) + 1] += position - lower_bin;
}

struct ReferenceTerms {
  double loss;
  double score;
  double slope;
};

inline ReferenceTerms compute_reference_piecewise(const PiecewiseCubic& pieces, double y) {
  const Warp& warp = pieces.warp;
  const double position = compute_reference_position(warp, y);
  const double clamped_position = std::clamp(position, 0.0, pieces.n_pieces - 1e-9);
  const auto get_coefficient = [&](int power) {
    return pieces.doubles[power][static_cast<int>(clamped_position)];
  };
  const double f = clamped_position - std::floor(clamped_position);
  const double first =
      get_coefficient(1) + 2 * get_coefficient(2) * f + 3 * get_coefficient(3) * f * f;
  const double second =
      clamped_position == position ? 2 * get_coefficient(2) + 6 * get_coefficient(3) * f : 0;
  const double radius = std::hypot(y - warp.centre, warp.width);
  const double rate = warp.scale / radius;
  return {get_coefficient(0) + get_coefficient(1) * f + get_coefficient(2) * f * f +
              get_coefficient(3) * f * f * f + first * (position - clamped_position),
          first * rate,
          second * rate * rate - first * rate * (y - warp.centre) / (radius * radius)};
}

inline ReferenceTerms compute_reference_terms(const Nonlinearity& nonlinearity, double y) {
  using Kind = Nonlinearity::Kind;
  const double a = nonlinearity.a;
  const double square = y * y;
  switch (nonlinearity.kind) {
    case Kind::log_cosh: {
      const double size = std::abs(a * y);
      const double tanh = std::tanh(a * y);
      return {(size + std::log1p(std::exp(-2 * size)) - std::numbers::ln2) / a, tanh,
              a * (1 - tanh * tanh)};
    }
    case Kind::gauss: {
      const double gaussian = std::exp(-a * square / 2);
      return {-gaussian / a, y * gaussian, (1 - a * square) * gaussian};
    }
    case Kind::odd_gauss: {
      const double gaussian = std::exp(-square / 2);
      return {y * gaussian, (1 - square) * gaussian, y * (square - 3) * gaussian};
    }
    case Kind::cubic:
      return {y * square / 3, square, 2 * y};
    case Kind::quartic:
      return {square * square / 4, y * square, 3 * square};
    case Kind::student:
      return {(a + 1) / 2 * std::log1p(square / a), (a + 1) * y / (a + square),
              (a + 1) * (a - square) / ((a + square) * (a + square))};
    case Kind::power: {
      const double base = square + Nonlinearity::kSmoothing * Nonlinearity::kSmoothing;
      const double gain = std::pow(base, a / 2 - 1);
      return {gain * base / a, gain * y, gain * (1 + (a - 2) * square / base)};
    }
    default:
      return compute_reference_piecewise(*nonlinearity.pieces, y);
  }
}

/// An oscillating learned density, whose knots end inside the range of the tests' values.
inline Density make_oscillating_density(int n_pieces) {
  Spline spline{.centre = 0.3, .width = 1.4, .low = -1.6, .high = 1.5};
  for (int k = 0; k < n_pieces + 3; ++k) {
    const double u = 2.0 * (k - 1) / n_pieces - 1;
    spline.coefficients.push_back(0.3 * std::sin(4 * u) - 5 * u * u);
  }
  return {.family = Density::Family::learned, .spline = spline};
}

/// Every kind that has a kernel, some with several parameters.
inline std::vector<Nonlinearity> make_all_nonlinearities() {
  using Kind = Nonlinearity::Kind;
  return {
      {Kind::log_cosh, 1},
      {Kind::log_cosh, 0.5},
      {Kind::log_cosh, 2},
      {Kind::gauss, 1},
      {Kind::gauss, 0.1},
      {Kind::odd_gauss},
      {Kind::cubic},
      {Kind::quartic},
      {Kind::student, 5},
      {Kind::power, 1.5},
      {Kind::power, 4},
      to_negative_log_density(make_oscillating_density(5)).nonlinearity,
      to_negative_log_density(make_oscillating_density(PiecewiseCubic::kMaxPieces)).nonlinearity};
}

}  // namespace unmix
