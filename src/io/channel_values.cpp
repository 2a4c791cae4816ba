#include "io/channel_values.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

#include "io/channel_types.h"
#include "recording/read_block.h"

namespace unmix {
namespace {

/// With fewer samples, a signal may pass any of the tests by chance.
constexpr Index kMinClassificationSamples = 16;
/// Tests that exit early on a signal scan all values; the others scan only this many.
constexpr Index kProbedSamples = 512;

Series truncate_to_probe(Series series) {
  series.size = std::min(series.size, kProbedSamples);
  return series;
}

/// Whether at least 90% of the values equal their predecessor.
bool is_piecewise_constant(Series series) {
  Index change_count = 0;
  for (Index index = 1; index < series.size; ++index) {
    change_count += std::abs(series[index] - series[index - 1]) > 0 ? 1 : 0;
  }
  return 10 * change_count <= series.size;
}

bool has_negative_value(Series series) {
  for (Index index = 0; index < series.size; ++index) {
    if (series[index] < 0) return true;
  }
  return false;
}

struct Classification {
  ChannelType type;
  const char* reason;
};

/// Whether all steps are equal and positive, from a start that is not negative. `first_index` is
/// the position of `series` in its channel, so that one period of a sawtooth does not pass.
bool is_ramp(Series series, Index first_index) {
  constexpr double kMaxRelativeError = 1e-3;
  if (series.size < kMinClassificationSamples) return false;
  const double step = (series[series.size - 1] - series[0]) / static_cast<double>(series.size - 1);
  if (!(step > 0 && series[0] >= (1 - kMaxRelativeError) * step * first_index)) return false;
  for (Index index = 1; index < series.size; ++index) {
    if (!(std::abs(series[index] - series[index - 1] - step) <= kMaxRelativeError * step))
      return false;
  }
  return true;
}

bool has_few_levels(Series series) {
  constexpr std::size_t kMaxLevels = 8;
  std::set<double> levels;
  for (Index index = 0; index < series.size && levels.size() <= kMaxLevels; ++index) {
    if (!std::isnan(series[index])) levels.insert(series[index]);
  }
  return levels.size() <= kMaxLevels;
}

std::optional<Classification> classify_series(const Channel& channel, Series series,
                                              Index first_index) {
  if (is_epoch_clock(series)) return Classification{ChannelType::time, "a clock"};
  if (is_counter(series)) return Classification{ChannelType::time, "a counter"};
  if (is_ramp(series, first_index) ||
      (is_clock_name(channel.name) && series.size >= kMinClassificationSamples &&
       is_non_decreasing(series))) {
    return Classification{ChannelType::time, "a clock"};
  }
  if (channel.type == ChannelType::other && is_status_flag_name(channel.name) &&
      (has_few_levels(series) || is_piecewise_constant(series))) {
    return Classification{ChannelType::label, "a status flag"};
  }
  return std::nullopt;
}

}  // namespace

bool is_integer_valued(Series series) {
  for (Index index = 0; index < series.size; ++index) {
    if (std::abs(series[index] - std::rint(series[index])) > 0) return false;
  }
  return true;
}

bool is_non_decreasing(Series series) {
  for (Index index = 1; index < series.size; ++index) {
    if (series[index] < series[index - 1]) return false;
  }
  return true;
}

bool is_signal_like(Series series) {
  series = truncate_to_probe(series);
  if (series.size < kMinClassificationSamples || is_integer_valued(series)) return false;
  std::vector<double> values;
  Index increase_count = 0;
  Index decrease_count = 0;
  for (Index index = 1; index < series.size; ++index) {
    increase_count += series[index] > series[index - 1] ? 1 : 0;
    decrease_count += series[index] < series[index - 1] ? 1 : 0;
    if (std::isfinite(series[index])) values.push_back(series[index]);
  }
  std::ranges::sort(values);
  const Index distinct_count = std::ranges::unique(values).begin() - values.begin();
  return 4 * std::min(increase_count, decrease_count) > series.size &&
         4 * distinct_count > series.size;
}

bool is_counter(Series series) {
  if (series.size < kMinClassificationSamples || !is_integer_valued(truncate_to_probe(series)))
    return false;
  // Use the median of the first nonzero steps, since the samples of a packet may share one counter
  // value.
  std::vector<double> steps;
  for (Index index = 1; index < truncate_to_probe(series).size; ++index) {
    if (const double step = series[index] - series[index - 1]; std::abs(step) > 0)
      steps.push_back(step);
  }
  // A slow sensor also rises by one unit at a time, but less often than packets arrive.
  constexpr Index kMaxPacketLength = 16;
  if (std::ssize(steps) < std::max(kMinClassificationSamples - 1,
                                   truncate_to_probe(series).size / kMaxPacketLength - 1))
    return false;
  std::ranges::sort(steps);
  const double median_step = steps[steps.size() / 2];
  // Unlike a sawtooth, a counter that wraps is unsigned, and skips at most every other value.
  if (!is_non_decreasing(series) && (median_step > 2 || has_negative_value(series))) return false;
  const auto has_regular_steps = [&](Index first, Index end) {
    Index change_count = 0;
    Index regular_count = 0;
    for (Index index = first + 1; index < end; ++index) {
      const double step = series[index] - series[index - 1];
      change_count += std::abs(step) > 0 ? 1 : 0;
      regular_count += step == median_step ? 1 : 0;
    }
    return 8 * regular_count >= 7 * change_count;
  };
  return median_step > 0 && has_regular_steps(0, truncate_to_probe(series).size) &&
         has_regular_steps(0, series.size);
}

double find_epoch_unit(double value) {
  // From 2001 to 2100.
  for (const double ticks_per_second : {1.0, 1e3, 1e6, 1e9}) {
    if (value >= 1e9 * ticks_per_second && value < 4.1e9 * ticks_per_second)
      return ticks_per_second;
  }
  return 0;
}

bool is_epoch_clock(Series series) {
  if (series.size < kMinClassificationSamples || find_epoch_unit(series[0]) == 0) return false;
  // Receive timestamps can occasionally decrease.
  Index increase_count = 0;
  Index decrease_count = 0;
  for (Index index = 1; index < series.size; ++index) {
    increase_count += series[index] > series[index - 1] ? 1 : 0;
    decrease_count += series[index] < series[index - 1] ? 1 : 0;
  }
  return increase_count > 10 * decrease_count + 1;
}

void classify_channels(std::span<const Series> series, std::vector<Channel>& channels,
                       std::map<Index, std::string>& exclusion_reasons, Index first_index) {
  const bool has_eeg = std::ranges::count(channels, ChannelType::eeg, &Channel::type) > 0;
  std::map<Index, Classification> classifications;
  Index signal_count = 0;
  for (Index index = 0; index < std::ssize(channels); ++index) {
    Channel& channel = channels[index];
    // In a file with EEG, such a channel is an analogue trigger and keeps its type.
    if (channel.type == ChannelType::trigger && !has_eeg && is_signal_like(series[index])) {
      channel.type = ChannelType::unknown;
    }
    if (!is_signal(channel)) continue;
    ++signal_count;
    if (const auto classification = classify_series(channel, series[index], first_index))
      classifications[index] = *classification;
  }
  // A device's export without names shows by its counter or clock. Its markers and slow sensors
  // then hold their values.
  const bool is_device_export = !classifications.empty();
  for (Index index = 0; is_device_export && index < std::ssize(channels); ++index) {
    if (channels[index].name.empty() && is_signal(channels[index]) &&
        series[index].size >= kMinClassificationSamples && is_piecewise_constant(series[index])) {
      classifications.try_emplace(index, ChannelType::label, "a status flag");
    }
  }
  // If every signal would be excluded, as in a test pattern of ramps, exclude none.
  if (std::ssize(classifications) == signal_count) return;
  for (const auto& [index, classification] : classifications) {
    channels[index].type = classification.type;
    exclusion_reasons[index] = classification.reason;
  }
}

void classify_by_values(RecordingFile& file) {
  // Files with more channels contain voxels or genes.
  constexpr Index kMaxChannels = 1024;
  std::vector<Channel>& channels = file.info.channels;
  if (std::ssize(channels) > kMaxChannels || channels[0].type == ChannelType::audio) return;
  std::vector<Index> probed;
  for (Index channel = 0; channel < std::ssize(channels); ++channel) {
    if (file.get_channel_length(channel) == file.info.n_samples) probed.push_back(channel);
  }
  const Index count = std::min(file.info.n_samples, kProbedSamples);
  const Index first = (file.info.n_samples - count) / 2;
  const ReadBlock block(*file.get_recording(probed), {first, first + count});
  std::vector<Series> series(channels.size());
  for (Index row = 0; row < std::ssize(probed); ++row) {
    series[probed[row]] = {block.rows().row(row), count, 1};
  }
  classify_channels(series, channels, file.exclusion_reasons, first);
}

}  // namespace unmix
