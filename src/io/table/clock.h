// Infers the sampling rate and the breaks from a time column.
#pragma once

#include <optional>

#include "io/channel_values.h"

namespace unmix::table {

/// The step and the discontinuities of a time column.
struct Clock {
  double step = 0;
  /// The relative error of `step`.
  double precision = 0;
  /// The row indices at which the time jumps forward or restarts.
  std::vector<Index> breaks{};
};

/// Returns `std::nullopt` unless `times` increases uniformly, per row or per packet.
std::optional<Clock> infer_clock(Series times);

/// Sets the sampling rate, the breaks and the segment times of `file` from `clock`.
void apply_clock(const Clock& clock, Series times, double ticks_per_second, RecordingFile& file);

/// Returns the seconds since midnight if `text` ends in a time such as "10:00:00.004", otherwise
/// NaN.
double parse_time_of_day(std::string_view text);

}  // namespace unmix::table
