#include "io/formats/edf_scaling.h"

#include <cmath>
#include <format>

#include "io/stored_array.h"
#include "io/text.h"
#include "recording/read_block.h"

namespace unmix::edf {
namespace {

/// Rounds `value` up (`direction` 1) or down (-1) to the nearest number that fits `kNumberWidth`
/// characters.
std::string round_outward(double value, double direction) {
  std::string best;
  const auto try_candidate = [&](const std::string& text) {
    const double rounded = to_number<double>(text).value_or(value - direction);
    if (text.size() <= kNumberWidth && (rounded - value) * direction >= 0 &&
        (best.empty() || (*to_number<double>(best) - rounded) * direction > 0)) {
      best = text;
    }
  };
  const double magnitude = value == 0 ? 1 : std::pow(10, std::floor(std::log10(std::abs(value))));
  for (int digits = 0; digits < 7; ++digits) {
    const double last_digit_unit = direction * std::pow(10, -digits);
    for (const double increment : {0.0, last_digit_unit}) {
      try_candidate(std::format("{:.{}f}", value + increment, digits));
      // Some readers reject exponents, so they are used only for very small or very large values.
      if (magnitude < 1e-3 || magnitude > 1e6) {
        try_candidate(std::format("{:.{}e}", value + increment * magnitude, digits));
      }
    }
  }
  if (best.empty()) throw_input_error("{:g} is too large for the header of an EDF file", value);
  return best;
}

/// Estimates each channel's interquartile range from evenly spaced runs of samples.
std::vector<double> estimate_quartile_ranges(const Recording& values) {
  constexpr Index kRunCount = 16;
  const Index run_length = std::min<Index>(divide_up(values.n_samples(), kRunCount), 32);
  const Index length = kRunCount * run_length;
  std::vector<double> samples(values.n_channels() * length);
  const Rows<double> table{samples.data(), values.n_channels(), length, length};
  for (Index run = 0; run < kRunCount; ++run) {
    values.read((values.n_samples() - run_length) * run / (kRunCount - 1),
                table.slice_columns(run * run_length, run_length));
  }
  std::vector<double> ranges;
  for (Index channel = 0; channel < table.n_rows; ++channel) {
    const std::span row(table.row(channel), length);
    std::ranges::sort(row);
    ranges.push_back(row[3 * length / 4] - row[length / 4]);
  }
  return ranges;
}

}  // namespace

void set_field(std::string& header, Field field, Index signal, Index n_signals,
               std::string_view text) {
  const Range byte_range = get_field_range(field, signal, n_signals);
  std::string padded(text);
  padded.resize(byte_range.size(), ' ');
  header.replace(byte_range.begin, byte_range.size(), padded);
}

Scale set_scale(std::string& header, Index signal, Index n_signals, int width, Extent extent) {
  const Index max_integer = (Index{1} << (8 * width - 1)) - 1;
  if (extent.low == extent.high) extent.high += std::max(1.0, std::abs(extent.high));
  const std::string low = round_outward(extent.low, -1);
  const std::string high = round_outward(extent.high, 1);
  set_field(header, Field::physical_min, signal, n_signals, low);
  set_field(header, Field::physical_max, signal, n_signals, high);
  set_field(header, Field::digital_min, signal, n_signals, std::to_string(-max_integer - 1));
  set_field(header, Field::digital_max, signal, n_signals, std::to_string(max_integer));
  return {*to_number<double>(low), *to_number<double>(high), -max_integer - 1.0, max_integer + 0.0};
}

std::vector<Extent> compute_finite_extents(const Recording& values,
                                           const Destination& destination) {
  std::vector<Extent> extents = find_extents(values, destination.execution);
  for (Index channel = 0; channel < values.n_channels(); ++channel) {
    if (const Index sample = extents[channel].first_missing; sample < values.n_samples()) {
      throw_input_error(
          "{} has a non-finite value at {}, which {} can't store; write .vhdr or .npy",
          values.describe_channel(channel), values.describe_location(sample),
          destination.path.string());
    }
  }
  return extents;
}

bool fits_signal_range(const Bytes& file, const Header& header, const Signal& signal,
                       const Extent& extent) {
  const Scale& scale = signal.scale;
  const auto to_stored_integer = [&](double value) {
    return std::rint((value - scale.get_offset()) / scale.get_gain());
  };
  const double low = std::min(to_stored_integer(extent.low), to_stored_integer(extent.high));
  const double high = std::max(to_stored_integer(extent.low), to_stored_integer(extent.high));
  const double limit = Index{1} << (8 * header.width - 1);
  if (low < -limit || high >= limit) return false;
  std::string buffer;
  double stored_min = scale.digital_min;
  double stored_max = scale.digital_max;
  for (Index record = 0; record < header.n_records && (low < stored_min || high > stored_max);
       ++record) {
    const char* bytes = file.read_range(header.get_record_offset(record) + signal.start,
                                        signal.length * header.width, buffer)
                            .data();
    for (Index index = 0; index < signal.length; ++index) {
      const auto value =
          static_cast<double>(load_integer(bytes + index * header.width, header.width));
      stored_min = std::min(stored_min, value);
      stored_max = std::max(stored_max, value);
    }
  }
  return low >= stored_min && high <= stored_max;
}

void check_resolution(const Recording& values, const std::vector<Signal>& signals, int width,
                      const Destination& destination) {
  // With fewer quantization steps between the quartiles, the rounding error exceeds 3% of the
  // signal.
  constexpr double kMinSteps = 12;
  const std::vector<double> ranges = estimate_quartile_ranges(values);
  for (Index index = 0; index < values.n_channels(); ++index) {
    const Channel& channel = values.info().channels[index];
    const double step = std::abs(signals[index].scale.get_gain());
    // No precision is lost if the input was quantized about as coarsely.
    if (!is_signal(channel) || ranges[index] == 0 || ranges[index] >= kMinSteps * step ||
        step <= 2 * channel.rounding_step) {
      continue;
    }
    throw_input_error(
        "{} can't store {}: outliers increase its {}-bit quantization step to {:.3g}, while its "
        "interquartile range is {:.3g}. Write {}.vhdr or .npy, or exclude the channel",
        destination.path.string(), values.describe_channel(index), 8 * width, step, ranges[index],
        width == 2 ? ".bdf, " : "");
  }
}

}  // namespace unmix::edf
