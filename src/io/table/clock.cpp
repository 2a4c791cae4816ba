#include "io/table/clock.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "io/text.h"

namespace unmix::table {
namespace {

/// Returns `std::nullopt` unless 90% of the steps are between half and twice the median step.
std::optional<Clock> find_uniform_clock(Series series) {
  std::vector<double> rises;
  for (Index index = 1; index < std::min<Index>(series.size, 1000); ++index) {
    if (const double delta = series[index] - series[index - 1]; std::isfinite(delta))
      rises.push_back(delta);
  }
  if (rises.empty()) return std::nullopt;
  std::ranges::sort(rises);
  const double median_delta = rises[rises.size() / 2];
  Clock clock;
  Index n_steps = 0;
  Index n_uniform = 0;
  for (Index index = 1; index < series.size; ++index) {
    const double delta = series[index] - series[index - 1];
    if (delta < 0 || delta > 3 * median_delta) {
      clock.breaks.push_back(index);
    } else if (!std::isnan(delta)) {
      // Rounding makes individual steps inexact, so their mean is used.
      clock.step += delta;
      ++n_steps;
      n_uniform += delta > median_delta / 2.01 && delta < median_delta * 2.01;
    }
  }
  if (n_uniform == 0 || 10 * n_uniform < 9 * (n_steps + std::ssize(clock.breaks)))
    return std::nullopt;
  clock.step /= n_steps;
  clock.precision = std::min(1e-3, 0.5 / series.size);
  return clock;
}

/// For arrival timestamps: rows arrive in packets, within which the time is nearly constant.
std::optional<Clock> find_packet_clock(Series times) {
  constexpr std::size_t kMinPackets = 8;
  // Maximum fraction of the elapsed time within packets. The epochs of an experiment exceed it.
  constexpr double kMaxFractionWithin = 0.05;
  const double mean_step = (times[times.size - 1] - times[0]) / static_cast<double>(times.size - 1);
  std::vector<Index> starts;
  std::vector<double> jumps;
  double time_within = 0;
  for (Index index = 1; index < times.size; ++index) {
    const double delta = times[index] - times[index - 1];
    if (delta > mean_step / 2) {
      starts.push_back(index);
      jumps.push_back(delta);
      // Exit early for uniformly spaced times.
      if (index > 64 && 3 * std::ssize(starts) > 2 * index) return std::nullopt;
    } else {
      time_within += std::abs(delta);
    }
  }
  if (starts.size() < kMinPackets || 3 * std::ssize(starts) > 2 * times.size ||
      !(time_within < kMaxFractionWithin * mean_step * static_cast<double>(times.size))) {
    return std::nullopt;
  }
  std::ranges::nth_element(jumps, jumps.begin() + std::ssize(jumps) / 2);
  const double median_gap = jumps[jumps.size() / 2];
  Clock clock;
  Index row_count = 0;
  for (std::size_t k = 1; k < starts.size(); ++k) {
    const double elapsed = times[starts[k]] - times[starts[k - 1]];
    // A late packet is followed by early ones, so only a much longer interval counts as a break.
    if (elapsed > 10 * median_gap) {
      clock.breaks.push_back(starts[k]);
    } else {
      clock.step += elapsed;
      row_count += starts[k] - starts[k - 1];
    }
  }
  if (!(clock.step > 0)) return std::nullopt;
  clock.precision = std::min(median_gap / clock.step, 0.01);
  clock.step /= static_cast<double>(row_count);
  return clock;
}

}  // namespace

std::optional<Clock> infer_clock(Series times) {
  if (times.size < 2) return std::nullopt;
  std::optional<Clock> clock = find_packet_clock(times);
  return clock ? clock : find_uniform_clock(times);
}

void apply_clock(const Clock& clock, Series times, double ticks_per_second, RecordingFile& file) {
  // A larger first time is assumed to be relative to midnight or an epoch, not to the start of the
  // recording.
  constexpr double kMaxStartSeconds = 3600;
  double rate = ticks_per_second / clock.step;
  // Times are rounded, so use an integer rate if it is within `clock.precision`.
  if (std::abs(std::round(rate) - rate) <= clock.precision * rate) rate = std::round(rate);
  file.info.sampling_rate = std::isnormal(rate) ? rate : 0;
  file.info.breaks = clock.breaks;
  file.segment_times.clear();
  if (file.info.sampling_rate == 0) return;
  const double time_origin = times[0] > kMaxStartSeconds * ticks_per_second ? times[0] : 0;
  file.segment_times.push_back((times[0] - time_origin) / ticks_per_second);
  for (const Index index : clock.breaks)
    file.segment_times.push_back((times[index] - time_origin) / ticks_per_second);
  if (std::isnan(times[0])) file.segment_times.clear();
}

double parse_time_of_day(std::string_view text) {
  constexpr double kInvalid = std::numeric_limits<double>::quiet_NaN();
  if (text.ends_with('Z')) text.remove_suffix(1);
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos || colon < 2 || text.size() < colon + 6 ||
      text[colon + 3] != ':') {
    return kInvalid;
  }
  const auto parse_part = [&](std::size_t first, std::size_t length) {
    return to_number<double>(text.substr(first, length)).value_or(kInvalid);
  };
  return 3600 * parse_part(colon - 2, 2) + 60 * parse_part(colon + 1, 2) +
         parse_part(colon + 4, text.size());
}

}  // namespace unmix::table
