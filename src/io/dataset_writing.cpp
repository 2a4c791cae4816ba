// Writes a dataset, or per-sample results derived from it.
#include <format>
#include <limits>
#include <utility>

#include "io/recording_file.h"
#include "io/text.h"
#include "recording/extents.h"
#include "recording/wrappers.h"
#include "unmix/io.h"
#include "unmix/signals.h"

namespace unmix {
namespace {

/// Whether `path` selects the format of `file`. Standard output ("-") selects the table format.
bool is_same_format(const RecordingFile& file, const std::filesystem::path& path) {
  if (file.format->write == nullptr) return false;
  const std::filesystem::path& input_path = file.paths.front();
  if (path == "-") return file.format == &get_output_format(path);
  return get_extension(path) == (find_format_by_extension(input_path) != nullptr
                                     ? get_extension(input_path)
                                     : file.format->extensions.front());
}

/// Concatenates the columns of consecutive files. `starts` holds each file's first sample index.
TextColumn concatenate_columns(std::vector<TextColumn> parts, const std::vector<Index>& starts) {
  std::string name = parts.front().name;
  return {std::move(name), [parts = std::move(parts), starts](Index sample) {
            const auto part = std::ranges::upper_bound(starts, sample) - starts.begin() - 1;
            return parts[part].text(sample - starts[part]);
          }};
}

/// Inserts a row of NaN and empty text cells before each of `positions`, which must be sorted.
void insert_empty_rows(Content& content, const std::vector<Index>& positions) {
  const auto rows = std::make_shared<std::vector<Index>>(positions);
  for (Index k = 0; k < std::ssize(positions); ++k) (*rows)[k] += k;
  const auto count_inserted_before = [rows](Index row) {
    return std::ranges::lower_bound(*rows, row) - rows->begin();
  };
  for (TextColumn& column : content.columns) {
    column.text = [=, text = std::move(column.text)](Index row) {
      return std::ranges::binary_search(*rows, row) ? "" : text(row - count_inserted_before(row));
    };
  }
  RecordingInfo info = content.values->info();
  info.n_samples += std::ssize(positions);
  info.breaks.clear();
  content.values =
      make_recording(std::move(info), [=, values = content.values](Index first, Rows<double> out) {
        const Index end = first + out.n_columns;
        for (Index row = first, next = count_inserted_before(first); row < end; ++next) {
          const Index stop = next < std::ssize(*rows) ? std::min((*rows)[next], end) : end;
          if (stop > row) values->read(row - next, out.slice_columns(row - first, stop - row));
          for (Index channel = 0; stop < end && channel < out.n_rows; ++channel) {
            out.row(channel)[stop - first] = std::numeric_limits<double>::quiet_NaN();
          }
          row = stop + 1;
        }
      });
}

bool has_only_numbers(const Dataset& dataset, Index channel) {
  try {
    const RecordingPtr values = dataset.get_recording({channel});
    return find_extents(*values, {}).front().first_missing >= values->n_samples();
  } catch (const InputError&) {
    return false;  // A cell holds text.
  }
}

}  // namespace

void Dataset::add_columns_and_events(Content& content) const {
  std::vector<Index> starts;
  Index n_samples = 0;
  double seconds = 0;
  for (const auto& file : files_) {
    for (Event& event : file->get_events()) {
      if (event.is_boundary()) continue;  // It is among the breaks.
      event.onset += seconds;
      content.events.push_back(std::move(event));
    }
    starts.push_back(n_samples);
    n_samples += file->info.n_samples;
    if (has_file_per_channel_) break;
    if (file->info.sampling_rate > 0) seconds += file->info.n_samples / file->info.sampling_rate;
  }
  const std::vector<Channel>& columns = files_.front()->info.channels;
  for (Index column = 0; column < std::ssize(columns); ++column) {
    if (is_signal(columns[column])) continue;
    std::vector<TextColumn> parts;
    for (std::size_t file = 0; file < starts.size(); ++file) {
      // A file without this column contributes empty cells.
      const std::vector<Channel>& file_channels = files_[file]->info.channels;
      const auto matching_channel =
          columns[column].name.empty()
              ? file_channels.begin() + std::min(column, std::ssize(file_channels))
              : std::ranges::find(file_channels, columns[column].name, &Channel::name);
      parts.push_back(
          matching_channel == file_channels.end()
              ? TextColumn{}
              : files_[file]->get_text_column(matching_channel - file_channels.begin()));
      if (file > 0 && !parts.back().text) parts.back().text = [](Index) { return ""; };
    }
    if (parts.front().text)
      content.columns.push_back(concatenate_columns(std::move(parts), starts));
  }
}

std::vector<Index> Dataset::get_storable_channels(const std::filesystem::path& path) const {
  const Format& format = get_output_format(path);
  std::vector<Index> channels = make_indices(std::ssize(channels_));
  std::erase_if(channels, [&](Index channel) {
    if (is_signal(channels_[channel])) return false;
    const bool is_trigger = channels_[channel].type == ChannelType::trigger;
    if (!files_.front()->get_text_column(channel).text)
      return is_trigger && !format.supports_triggers;
    // A table's other columns are written as text columns, or not at all.
    return !(is_trigger && format.supports_events && has_only_numbers(*this, channel));
  });
  return channels;
}

Content Dataset::make_content(const RecordingPtr& values) const {
  Content content{values};
  add_columns_and_events(content);
  for (const Channel& channel : values->info().channels) {
    if (is_signal(channel)) continue;
    std::erase_if(content.columns, [&](const auto& column) { return column.name == channel.name; });
  }
  return content;
}

std::vector<std::string> Dataset::write_derived_signals(const RecordingPtr& values,
                                                        const std::filesystem::path& path,
                                                        Outputs& outputs,
                                                        const Execution& execution) const {
  check_writable(path, values->info().sampling_rate);
  const Format& format = get_output_format(path);
  Content content = make_content(values);
  std::vector<Index> empty_rows;
  Index start = 0;
  // In a format with a sampling rate, inserted rows would shift the sample times.
  for (std::size_t file = 0;
       file < files_.size() && !has_file_per_channel_ && !format.needs_sampling_rate; ++file) {
    for (const Index sample : files_[file]->find_empty_rows()) empty_rows.push_back(start + sample);
    start += files_[file]->info.n_samples;
  }
  if (!empty_rows.empty() && start == values->n_samples()) insert_empty_rows(content, empty_rows);
  std::vector<std::string> notes;
  format.write(content, {path, outputs, execution, notes});
  return notes;
}

std::vector<std::string> Dataset::write_converted(const RecordingPtr& values,
                                                  const std::filesystem::path& path,
                                                  Outputs& outputs,
                                                  const Execution& execution) const {
  check_writable(path, values->info().sampling_rate);
  const Format& format = get_output_format(path);
  const Content content = make_content(values);
  std::vector<std::string> notes;
  format.write(content, {path, outputs, execution, notes});
  std::vector<std::string> losses;
  if (!format.supports_events && !content.events.empty()) {
    losses.push_back(format_count(std::ssize(content.events), "annotation"));
  }
  // A table's time column preserves the breaks.
  const bool has_columns = !content.columns.empty();
  const bool is_table = format.extensions.front() == ".csv";
  if (!format.supports_events && !values->info().breaks.empty() && !(is_table && has_columns)) {
    losses.push_back(format_count(std::ssize(values->info().breaks), "break"));
  }
  if (!is_table && has_columns) {
    const auto quote_name = [](const TextColumn& column) { return quote_excerpt(column.name); };
    losses.push_back("the columns " + format_list(content.columns, quote_name));
  }
  if (!format.needs_sampling_rate && values->info().sampling_rate > 0 &&
      !(is_table && has_columns)) {
    losses.emplace_back("the sampling rate");
  }
  const auto has_unit = [](const Channel& channel) { return !channel.unit.empty(); };
  if (!format.supports_events && std::ranges::any_of(values->info().channels, has_unit))
    losses.emplace_back("the units");
  const auto is_marked = [](const std::string& reason) {
    return reason.starts_with("marked as bad");
  };
  if (std::ranges::any_of(exclusion_reasons_, is_marked))
    losses.emplace_back("the status of bad channels");
  if (!losses.empty()) {
    notes.push_back(std::format("{} omits data that its format does not support: {}.",
                                path.string(), format_list(losses)));
  }
  return notes;
}

std::vector<std::string> Dataset::convert_format(const ChannelSelection& selection,
                                                 const std::filesystem::path& path,
                                                 Outputs& outputs,
                                                 const Execution& execution) const {
  std::vector<std::string> notes;
  // CSV and NPY inputs are re-encoded, not copied, so that the output shows how they were parsed.
  if (files_.size() == 1 && selection.include.empty() && selection.exclude.empty() &&
      is_same_format(*files_.front(), path) && get_format() != ".npy" && get_format() != ".csv") {
    files_.front()->rewrite({}, {path, outputs, execution, notes});
    return notes;
  }
  return write_converted(get_recording(apply_selection(get_storable_channels(path), selection)),
                         path, outputs, execution);
}

void Dataset::write_each_file(const std::vector<Index>& channels, const RecordingPtr& values,
                              const Destination& output_directory) const {
  Index start = 0;
  for (std::size_t index = 0; index < files_.size(); ++index) {
    const RecordingFile& file = *files_[index];
    ChannelUpdate change{to_file_indices(index, channels)};
    if (!has_file_per_channel_) {
      const Index end = start + file.get_recording(change.channels)->n_samples();
      change.values = slice_recording(values, {std::exchange(start, end), end});
    } else if (!change.channels.empty()) {
      const Index row = std::ranges::find(channels, static_cast<Index>(index)) - channels.begin();
      change.values = unmix::select_channels(values, std::vector(change.channels.size(), row));
    }
    std::filesystem::path name = file.paths.front().filename();
    if (name == "-") name = std::format("input{}", file.format->extensions.front());
    if (file.format->write == nullptr) {
      throw OptionError(
          std::format("{} files are read-only. Write the cleaned {} in another format, such as -o "
                      "cleaned.vhdr, which preserves channel names, sampling rate and events; "
                      ".edf, .npy and .csv are also supported",
                      file.format->name, file.info.source_name));
    }
    file.rewrite(change, {output_directory.path / name, output_directory.outputs,
                          output_directory.execution, output_directory.notes});
  }
}

std::vector<std::string> Dataset::write_modified_copy(const std::vector<Index>& channels,
                                                      const RecordingPtr& values,
                                                      const std::filesystem::path& path,
                                                      Outputs& outputs,
                                                      const Execution& execution) const {
  if (values->n_channels() != std::ssize(channels) ||
      values->n_samples() != get_recording(channels)->n_samples()) {
    throw OptionError("values must have the same shape as the channels that they replace");
  }
  std::vector<std::string> notes;
  const Destination destination{path, outputs, execution, notes};
  if (is_directory_path(path)) {
    write_each_file(channels, values, destination);
  } else if (files_.size() == 1 && is_same_format(*files_.front(), path)) {
    files_.front()->rewrite({channels, values}, destination);
  } else {
    notes =
        write_converted(add_unmodified_channels(channels, values, path), path, outputs, execution);
  }
  return notes;
}

RecordingPtr Dataset::add_unmodified_channels(const std::vector<Index>& channels,
                                              const RecordingPtr& values,
                                              const std::filesystem::path& path) const {
  std::vector<Index> output_channels = get_storable_channels(path);
  output_channels.insert(output_channels.end(), channels.begin(), channels.end());
  std::ranges::sort(output_channels);
  output_channels.erase(std::unique(output_channels.begin(), output_channels.end()),
                        output_channels.end());
  const RecordingPtr original = get_recording(output_channels);
  if (original->n_samples() != values->n_samples()) {
    throw_input_error(
        "{} has channels at a higher rate than the model's, which {} would not preserve; write the "
        "input format, {}",
        original->info().source_name, path.string(), get_format());
  }
  std::vector<Index> rows;
  rows.reserve(channels.size());
  for (const Index channel : channels)
    rows.push_back(std::ranges::lower_bound(output_channels, channel) - output_channels.begin());
  return replace_channels(original, rows, values);
}

void check_writable(const std::filesystem::path& path, double sampling_rate) {
  if (const Format& format = get_output_format(path);
      format.needs_sampling_rate && sampling_rate == 0) {
    throw OptionError(std::format("{} files need a sampling rate; specify --rate", format.name));
  }
}

void write_recording(const RecordingPtr& recording, const std::filesystem::path& path,
                     Outputs& outputs, const Execution& execution) {
  check_writable(path, recording->info().sampling_rate);
  std::vector<std::string> notes;
  get_output_format(path).write({recording}, {path, outputs, execution, notes});
}

void write_recording(const RecordingPtr& recording, const std::filesystem::path& path,
                     const Execution& execution) {
  Outputs outputs({}, execution);
  write_recording(recording, path, outputs, execution);
  outputs.commit();
}

}  // namespace unmix
