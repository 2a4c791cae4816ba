#pragma once

#include <span>
#include <string>
#include <vector>

namespace unmix::report {

struct Tick {
  double value = 0;
  std::string text{};
};

struct Axis {
  enum class Kind : unsigned char { linear, integer, logarithmic, hidden };

  std::string label{};
  double low = 0;
  double high = 1;
  Kind kind = Kind::linear;
  /// If empty, ticks are generated at round values.
  std::vector<Tick> ticks{};

  /// Maps `value` to 0 at `low` and 1 at `high`.
  [[nodiscard]] double to_fraction(double value) const;

  /// Returns `ticks` if set, and otherwise up to about `max_count` ticks at round values.
  [[nodiscard]] std::vector<Tick> choose_ticks(int max_count) const;
};

/// Returns an axis that spans the finite `values`, with a small margin at each end.
Axis fit_axis(std::string label, std::span<const double> values,
              Axis::Kind kind = Axis::Kind::linear);

/// Returns `count` evenly spaced values from `first` to `last` inclusive.
std::vector<double> make_linspace(double first, double last, std::size_t count);

/// Returns 0, 1, ..., `count` - 1.
std::vector<double> make_index_values(std::size_t count);

}  // namespace unmix::report
