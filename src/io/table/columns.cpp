// Classifies table columns as signals, times or labels.
#include <algorithm>
#include <cmath>
#include <format>

#include "io/channel_types.h"
#include "io/table/clock.h"
#include "io/table/table.h"
#include "io/text.h"
#include "recording/read_block.h"

namespace unmix::table {
namespace {

/// With fewer rows, a signal may increase uniformly by chance.
constexpr Index kMinUniformRows = 8;

/// Splits a name such as "Time (ms)" or "time_s" into its first word and its suffix, in lowercase.
std::pair<std::string, std::string> split_name(std::string_view name) {
  std::string word = to_lower_case(trim_whitespace(name));
  const std::size_t end = std::min(word.find_first_of(" _([/:"), word.size());
  std::string suffix = word.substr(end);
  std::erase_if(suffix, [](char byte) { return std::string_view(" _()[]/:").find(byte) < 8; });
  return {word.substr(0, end), suffix};
}

/// The ticks per second of a column of times, or 0 if its unit is unknown.
double find_time_unit(const Channel& channel, const Clock& clock, double first_time) {
  const auto [word, suffix] = split_name(channel.name);
  const std::string unit = !channel.unit.empty() && channel.unit != "-"
                               ? split_name(std::format("t {}", channel.unit)).second
                           : suffix.empty() ? word
                                            : suffix;
  if (is_one_of(unit, "ms msec milliseconds")) return 1e3;
  if (is_one_of(unit, "us µs microseconds")) return 1e6;
  // OpenViBE names its column of seconds "Time:128Hz".
  if (is_one_of(unit, "s sec secs seconds") || unit.ends_with("hz")) return 1;
  if (const double epoch_unit = find_epoch_unit(first_time); epoch_unit > 0) return epoch_unit;
  // Without a unit, integer steps are ambiguous; steps below 0.9 are assumed to be seconds.
  const bool is_seconds =
      channel.name.empty() || is_one_of(unit, "time times t timestamp timestamps");
  return is_seconds && clock.step < 0.9 ? 1 : 0;
}

bool is_time_column(std::string_view name, Series series, bool is_leading) {
  const std::string word = split_name(name).first;
  // T may be a temperature, and a reaction time is a signal.
  if (is_time_name(name)) {
    return is_non_decreasing(series) || infer_clock(series) ||
           (is_one_of(word, "time times timestamp timestamps date") && !is_signal_like(series));
  }
  return is_leading && series.size >= kMinUniformRows && is_non_decreasing(series) &&
         infer_clock(series);
}

/// Text among non-integer values marks failed measurements, regardless of its frequency.
bool is_label_column(const ColumnStatistics& statistics, Series series) {
  const Index n_numbers = series.size - statistics.n_missing - statistics.n_texts;
  return n_numbers == 0 ||
         (statistics.n_texts > n_numbers && (n_numbers < 3 || is_integer_valued(series)));
}

/// An exported row index column is unnamed, or is named "Unnamed: 0" (pandas) or "#".
bool has_row_index_name(const Layout& layout, Index column) {
  return column == 0 && !layout.names.empty() && layout.n_columns > 1 &&
         (layout.names[0].empty() || layout.names[0] == "Unnamed: 0" || layout.names[0] == "#");
}

bool has_id_name(std::string_view name) {
  // A number after the word, as in "probe_1", names one of several sensors.
  const auto [word, suffix] = split_name(name);
  return name.ends_with("ID") || name.ends_with("Id") || to_lower_case(name).ends_with(".id") ||
         (is_one_of(word, "id ncbi entrez entrezid probe probeset") && !to_number<int>(suffix));
}

/// Matches integers with a name such as "GeneID", or distinct integers in the first column of an
/// otherwise non-integer table.
bool is_identifier_column(const std::string& name, std::span<const Series> columns, Index column) {
  constexpr Index kMinRows = 50;
  static constexpr Index kProbedRows = 4096;
  const auto take_probe = [](Series all) {
    return Series{all.first, std::min(all.size, kProbedRows), all.stride};
  };
  const Series series = take_probe(columns[column]);
  const bool precedes_non_integers =
      column == 0 && columns.size() > 2 && series.size >= kMinRows && is_integer_valued(series) &&
      std::ranges::none_of(columns.subspan(1), is_integer_valued, take_probe);
  if (!precedes_non_integers && !(has_id_name(name) && is_integer_valued(series))) return false;
  std::vector<double> values;
  for (Index row = 0; row < series.size; ++row) {
    if (std::isfinite(series[row])) values.push_back(series[row]);
  }
  std::ranges::sort(values);
  // Up to 10% duplicates are allowed under a name for identifiers.
  const Index repeat_count = std::ssize(std::ranges::unique(values));
  return !values.empty() && values.front() >= 0 &&
         repeat_count <= (has_id_name(name) ? series.size / 10 : 0);
}

/// Classifies channels of unknown type by name and values. A uniformly increasing channel before
/// the first signal is a time channel.
void classify_series(std::span<const Series> series, RecordingFile& file) {
  std::vector<Channel>& channels = file.info.channels;
  bool is_leading = true;
  for (Index index = 0; index < std::ssize(channels); ++index) {
    Channel& channel = channels[index];
    if (channel.type != ChannelType::unknown) continue;
    if (is_time_column(channel.name, series[index],
                       is_leading && index + 1 < std::ssize(channels))) {
      channel.type = ChannelType::time;
    }
    // After a column that is named as times, one that rises evenly is a drifting sensor.
    is_leading &= channel.type != ChannelType::unknown && !is_time_name(channel.name);
  }
  infer_channel_types(channels, false);
  classify_channels(series, channels, file.exclusion_reasons);
  for (Index index = 0; index < std::ssize(channels) && file.info.sampling_rate == 0; ++index) {
    if (channels[index].type != ChannelType::time) continue;
    // Counter wraparounds are not breaks.
    const bool is_inferred = file.exclusion_reasons.contains(index);
    if (is_counter(series[index]) && !is_non_decreasing(series[index]) &&
        (is_inferred || !split_name(channels[index].name).first.starts_with('t'))) {
      continue;
    }
    if (const auto clock = infer_clock(series[index])) {
      apply_clock(*clock, series[index], find_time_unit(channels[index], *clock, series[index][0]),
                  file);
    }
  }
}

/// Infers the sampling rate from a text column of times such as "10:00:00.004".
void apply_text_clock(const Layout& layout, Index column, RecordingFile& file) {
  const auto read_time = [&](std::string_view row) {
    CellReader reader(row, layout.dialect.delimiter);
    for (Index skipped = 0; skipped < column; ++skipped) reader.read_cell();
    return parse_time_of_day(reader.read_cell().raw);
  };
  if (std::isnan(read_time(layout.rows.front()))) return;
  std::vector<double> seconds(layout.rows.size());
  std::ranges::transform(layout.rows, seconds.begin(), read_time);
  constexpr double kDay = 86'400;
  for (std::size_t row = 1; row < seconds.size(); ++row) {
    if (seconds[row] < seconds[row - 1] - kDay / 2)
      seconds[row] += kDay * std::round((seconds[row - 1] - seconds[row]) / kDay);
  }
  const Series times{seconds.data(), std::ssize(seconds), 1};
  // Longer steps indicate a log file, whose dates matter.
  if (const auto clock = infer_clock(times); clock && clock->step < 0.9)
    apply_clock(*clock, times, 1, file);
}

void exclude_column(RecordingFile& file, Index column, std::string reason) {
  file.info.channels[column].type = ChannelType::label;
  file.exclusion_reasons[column] = std::move(reason);
}

/// Excludes mostly empty columns, which have a lower sampling rate, if at least one signal is
/// dense.
void exclude_sparse_columns(const Grid& grid, RecordingFile& file) {
  const Index row_count = file.info.n_samples;
  std::vector<Index> sparse;
  bool has_dense_signal = false;
  for (Index column = 0; column < std::ssize(grid.columns); ++column) {
    if (!is_signal(file.info.channels[column])) continue;
    if (2 * grid.columns[column].n_missing > row_count) {
      sparse.push_back(column);
    } else {
      has_dense_signal = true;
    }
  }
  for (const Index column : has_dense_signal ? sparse : std::vector<Index>{}) {
    exclude_column(file, column, "mostly empty");
  }
}

void apply_preamble(const Preamble& preamble, RecordingFile& file) {
  if (preamble.sampling_rate > 0 && preamble.sampling_rate != file.info.sampling_rate) {
    file.info.sampling_rate = preamble.sampling_rate;
    if (file.segment_times.size() != file.info.breaks.size() + 1) file.segment_times.clear();
  }
  Index remaining_count = preamble.eeg_channel_count;
  for (Channel& channel : file.info.channels) {
    if (preamble.eeg_channel_count <= 0 || channel.type != ChannelType::unknown ||
        !channel.name.empty())
      continue;
    channel.type = remaining_count-- > 0 ? ChannelType::eeg : ChannelType::other;
  }
}

}  // namespace

bool is_time_name(std::string_view name) {
  const auto [word, suffix] = split_name(name);
  return is_one_of(word,
                   "time times timestamp timestamps elapsed t seconds sec ms date datetime year "
                   "day index idx "
                   "sample frame row zeit temps tiempo") &&
         (suffix.empty() || (word == "time" && suffix.ends_with("hz")) ||
          is_one_of(suffix,
                    "s sec secs seconds ms msec milliseconds us µs "
                    "microseconds min h index number no stamp time"));
}

bool is_label_name(std::string_view name) {
  const auto [word, suffix] = split_name(name);
  return suffix == "id" ||
         (is_one_of(word,
                    "id label labels class subject participant patient trial epoch session "
                    "condition group gene channel name") &&
          (suffix.empty() || is_one_of(suffix, "name number no label")));
}

bool is_identifier_name(std::string_view name) {
  const auto [word, suffix] = split_name(name);
  return word.empty() || suffix == "id" || has_id_name(name) ||
         is_one_of(word,
                   "# unnamed id index idx row sample frame subject participant patient gene "
                   "channel name");
}

void infer_channels_from_columns(const Layout& layout, const Grid& grid, bool transposed,
                                 RecordingFile& file) {
  const Rows<double> values = grid.values.get_rows();
  const Preamble preamble = parse_preamble(layout);
  const std::vector<std::string>& names = layout.names.empty() ? preamble.names : layout.names;
  file.info = {.n_samples = values.n_rows};
  std::vector<Series> series;
  for (Index column = 0; column < layout.n_columns; ++column) {
    series.push_back({values.data + column, values.n_rows, values.stride});
    Channel& channel = file.info.channels.emplace_back();
    if (!names.empty()) channel.name = names[column];
    if (!layout.units.empty()) channel.unit = layout.units[column];
    if (is_label_column(grid.columns[column], series.back()) ||
        (is_label_name(channel.name) && !is_signal_like(series.back())) ||
        (has_row_index_name(layout, column) &&
         (transposed || !is_time_column(channel.name, series.back(), true)))) {
      channel.type = ChannelType::label;
    }
    if (grid.columns[column].n_missing == values.n_rows) file.exclusion_reasons[column] = "empty";
  }
  // The caller only needs to know which columns hold labels.
  if (transposed) return;
  classify_series(series, file);
  exclude_sparse_columns(grid, file);
  for (Index column = 0; column < layout.n_columns; ++column) {
    const Channel& channel = file.info.channels[column];
    if (channel.type == ChannelType::unknown &&
        is_identifier_column(channel.name, series, column)) {
      exclude_column(file, column, "identifiers");
    }
    if (file.info.sampling_rate == 0 && grid.columns[column].n_texts > 0)
      apply_text_clock(layout, column, file);
  }
  apply_preamble(preamble, file);
}

void infer_channels_from_rows(const Layout& layout, const Grid& grid, Range samples,
                              RecordingFile& file) {
  const Rows<double> values = grid.values.get_rows();
  check_channel_count(values.n_rows);
  file.info = {.channels = std::vector<Channel>(values.n_rows), .n_samples = samples.size()};
  file.exclusion_reasons.clear();
  std::vector<Series> series;
  for (Index row = 0; row < values.n_rows; ++row) {
    series.push_back({values.row(row) + samples.begin, samples.size(), 1});
    if (samples.begin == 0) continue;
    file.info.channels[row].name =
        layout.decode_cell(CellReader(layout.rows[row], layout.dialect.delimiter).read_cell());
  }
  classify_series(series, file);
}

void classify_array_columns(RecordingFile& file) {
  std::vector<Channel>& channels = file.info.channels;
  const auto has_time_name = [](const Channel& channel) { return is_time_name(channel.name); };
  const auto time_channel = std::ranges::find_if(channels, has_time_name);
  if (time_channel != channels.end() && file.info.breaks.empty()) {
    const ReadBlock block(*file.get_recording({time_channel - channels.begin()}),
                          {0, file.info.n_samples});
    const Series times{block.rows().data, file.info.n_samples, 1};
    if (is_time_column(time_channel->name, times, false)) time_channel->type = ChannelType::time;
    if (const auto clock = infer_clock(times); clock && file.info.sampling_rate == 0) {
      apply_clock(*clock, times, find_time_unit(*time_channel, *clock, times[0]), file);
    }
  }
  infer_channel_types(channels, false);
}

}  // namespace unmix::table
