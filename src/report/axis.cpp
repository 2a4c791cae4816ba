#include "report/axis.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>
#include <numeric>

namespace unmix::report {
namespace {

/// Returns the smallest value of the form {1, 2, 5} * 10^k that is at least `min_step`.
double round_up_step(double min_step) {
  const double power = std::pow(10, std::floor(std::log10(min_step)));
  for (const double multiple : {1, 2, 5}) {
    if (multiple * power >= min_step) return multiple * power;
  }
  return 10 * power;
}

std::string format_tick(double value) {
  if (value == 0) return "0";
  const std::string sign = value < 0 ? "−" : "";
  const double magnitude = std::abs(value);
  if (magnitude > 0.99e-3 && magnitude < 1e6) return std::format("{}{:.7g}", sign, magnitude);
  const int exponent = static_cast<int>(std::floor(std::log10(magnitude) + 1e-9));
  return std::format("{}{:.7g}e{}", sign, magnitude / std::pow(10, exponent), exponent);
}

}  // namespace

double Axis::to_fraction(double value) const {
  if (kind == Kind::logarithmic) return std::log(value / low) / std::log(high / low);
  return (value - low) / (high - low);
}

std::vector<Tick> Axis::choose_ticks(int max_count) const {
  if (kind == Kind::hidden || !ticks.empty()) return ticks;
  const bool logarithmic = kind == Kind::logarithmic;
  const double first = logarithmic ? std::log10(low) : low;
  const double last = logarithmic ? std::log10(high) : high;
  double step = round_up_step((last - first) / std::max(max_count, 2));
  if (kind != Kind::linear) step = std::max(step, 1.0);

  constexpr double kTolerance = 1e-9;
  std::vector<Tick> chosen;
  for (int count = 0; count <= std::max(max_count, 2); ++count) {
    const double coordinate = (std::ceil(first / step - kTolerance) + count) * step;
    if (!(coordinate <= last + kTolerance * step)) break;
    const double value = logarithmic ? std::pow(10, coordinate) : coordinate;
    chosen.push_back({value, format_tick(value)});
  }
  return chosen;
}

Axis fit_axis(std::string label, std::span<const double> values, Axis::Kind kind) {
  const bool logarithmic = kind == Axis::Kind::logarithmic;
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
  for (const double value : values) {
    const double coordinate = logarithmic ? std::log10(value) : value;
    if (!std::isfinite(coordinate)) continue;
    low = std::min(low, coordinate);
    high = std::max(high, coordinate);
  }
  if (low > high) low = high = 0;
  const double margin = high > low ? 0.05 * (high - low) : low != 0 ? 0.1 * std::abs(low) : 1;
  if (!logarithmic) return {std::move(label), low - margin, high + margin, kind};
  // A range under two decades is widened to integer powers of ten, so that it contains ticks.
  const bool narrow = high - low < 2;
  return {std::move(label), std::pow(10, narrow ? std::floor(low - margin) : low - margin),
          std::pow(10, narrow ? std::ceil(high + margin) : high + margin), kind};
}

std::vector<double> make_linspace(double first, double last, std::size_t count) {
  std::vector<double> steps(count, first);
  for (std::size_t i = 1; i < count; ++i) {
    steps[i] = std::lerp(first, last, static_cast<double>(i) / static_cast<double>(count - 1));
  }
  return steps;
}

std::vector<double> make_index_values(std::size_t count) {
  std::vector<double> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0.0);
  return numbers;
}

}  // namespace unmix::report
