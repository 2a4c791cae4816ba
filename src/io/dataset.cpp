// Opens the input files and combines their channels.
#include <cmath>
#include <format>
#include <map>

#include "io/channel_matching.h"
#include "io/recording_file.h"
#include "io/text.h"
#include "recording/read_block.h"
#include "recording/sample_subset.h"
#include "recording/segments.h"
#include "recording/wrappers.h"
#include "unmix/io.h"
#include "unmix/signals.h"

namespace unmix {
namespace {

std::vector<Index> find_signal_channels(const std::vector<Channel>& channels) {
  std::vector<Index> signals = make_indices(std::ssize(channels));
  std::erase_if(signals, [&](Index channel) { return !is_signal(channels[channel]); });
  return signals;
}

/// Whether `file` has one signal channel, or is audio with two identical channels.
bool is_single_sensor(const RecordingFile& file) {
  const std::vector<Index> signals = find_signal_channels(file.info.channels);
  if (signals.size() != 2 || file.info.channels[0].type != ChannelType::audio) {
    return signals.size() == 1;
  }
  const RecordingPtr pair = file.get_recording(signals);
  const Chunks chunks(*pair);
  for (Index index = 0; index < chunks.size(); ++index) {
    const ReadBlock block(*pair, chunks[index]);
    const Rows<double> rows = block.rows();
    if (!std::equal(rows.row(0), rows.row(0) + rows.n_columns, rows.row(1))) return false;
  }
  return true;
}

}  // namespace

Dataset::Dataset(const std::vector<std::filesystem::path>& paths, const ReadOptions& options)
    : read_options_(options) {
  read_options_.execution = {};
  if (paths.empty()) throw OptionError("paths is empty; expected at least one input file");
  for (const auto& path : paths) {
    const auto& file = files_.emplace_back(open_file(path, options));
    for (const std::string& note : file->notes) {
      notes_.push_back(std::format("{}: {}", file->info.source_name, note));
    }
    for (const std::string& warning : file->warnings) {
      warnings_.push_back(std::format("{}: {}", file->info.source_name, warning));
    }
  }
  channels_ = files_.front()->info.channels;
  has_file_per_channel_ = files_.size() > 1 && std::ranges::all_of(files_, [](const auto& file) {
                            return is_single_sensor(*file);
                          });
  if (has_file_per_channel_) concatenate_file_channels();
  if (!has_file_per_channel_ && files_.size() > 1 && channels_[0].type == ChannelType::audio) {
    notes_.emplace_back(
        "The files are concatenated in time. To unmix them as microphones, pass one channel per "
        "file.");
  }
  find_exclusion_reasons();
  add_exclusion_note();
}

void Dataset::set_missing_rate(double sampling_rate) {
  for (const auto& file : files_) {
    if (file->info.sampling_rate == 0) file->info.sampling_rate = sampling_rate;
  }
}

void Dataset::concatenate_file_channels() {
  channels_.clear();
  std::map<std::string, int> uses;
  for (const auto& file : files_) {
    ++uses[channels_
               .emplace_back(file->info.channels[find_signal_channels(file->info.channels).front()])
               .name];
  }
  Index min_length = get_sample_count(0);
  Index max_length = min_length;
  for (Index channel = 0; channel < std::ssize(channels_); ++channel) {
    std::string& name = channels_[channel].name;
    if (name.empty() || uses[name] > 1) name = files_[channel]->paths.front().stem().string();
    min_length = std::min(min_length, get_sample_count(channel));
    max_length = std::max(max_length, get_sample_count(channel));
  }
  if (min_length < max_length) {
    notes_.push_back(
        std::format("The files have {} to {} samples. Only the first {} of each are unmixed.",
                    min_length, max_length, min_length));
  }
}

std::vector<std::filesystem::path> Dataset::get_paths() const {
  std::vector<std::filesystem::path> paths;
  for (const auto& file : files_) {
    for (const auto& path : file->paths) paths.push_back(path == "-" ? "/dev/stdin" : path);
  }
  return paths;
}

std::string_view Dataset::get_format() const { return files_.front()->format->extensions.front(); }

Index Dataset::get_sample_count(Index channel) const {
  if (!has_file_per_channel_) return files_.front()->get_channel_length(channel);
  return files_[channel]->get_channel_length(to_file_indices(channel, {channel}).front());
}

std::vector<Index> Dataset::to_file_indices(std::size_t file,
                                            const std::vector<Index>& channels) const {
  const RecordingInfo& info = files_[file]->info;
  if (has_file_per_channel_) {
    const bool is_requested = std::ranges::count(channels, static_cast<Index>(file)) > 0;
    return is_requested ? find_signal_channels(info.channels) : std::vector<Index>{};
  }
  if (file == 0) return channels;
  const std::string& first_source_name = files_.front()->info.source_name;
  std::vector<Index> found = channels;
  if (has_names(channels_) && has_names(info.channels)) {
    found = find_channels_by_name(info.channels, get_channel_keys(channels_, channels),
                                  info.source_name, first_source_name);
  } else if (info.channels.size() != channels_.size()) {
    throw_input_error("{} has {}, but {} has {}", info.source_name,
                      format_count(std::ssize(info.channels), "channel"), first_source_name,
                      channels_.size());
  }
  for (std::size_t index = 0; index < found.size(); ++index) {
    check_unit(info.channels[found[index]], channels_[channels[index]].unit, info.source_name,
               first_source_name);
  }
  return found;
}

std::vector<Index> Dataset::select_channels(const ChannelSelection& selection) const {
  return apply_selection(get_default_selection(), selection);
}

std::vector<Index> Dataset::apply_selection(const std::vector<Index>& default_channels,
                                            const ChannelSelection& selection) const {
  const std::string& source_name = files_.front()->info.source_name;
  std::vector<bool> is_chosen(channels_.size());
  const auto set_selected = [&](const std::vector<Index>& channels, bool value) {
    for (const Index channel : channels) is_chosen[channel] = value;
  };
  if (selection.include.empty()) set_selected(default_channels, true);
  for (const std::string& entry : selection.include)
    set_selected(find_matching_channels(channels_, entry, source_name), true);
  for (const std::string& entry : selection.exclude)
    set_selected(find_matching_channels(channels_, entry, source_name), false);
  std::vector<Index> selected = make_indices(std::ssize(channels_));
  std::erase_if(selected, [&](Index channel) { return !is_chosen[channel]; });
  if (selected.empty()) {
    throw_input_error("{}: no signal channel is selected among {}; select channels with --channels",
                      source_name, format_channel_list(channels_));
  }
  return selected;
}

std::vector<std::string> Dataset::get_channel_names(const std::vector<Index>& channels) const {
  if (!has_names(channels_) && channels == get_default_selection()) {
    return std::vector<std::string>(channels.size());
  }
  return get_channel_keys(channels_, channels);
}

std::vector<Index> Dataset::match_channels(const std::vector<std::string>& names) const {
  const std::string& source_name = files_.front()->info.source_name;
  const auto is_index_key = [](const std::string& name) { return name.starts_with('#'); };
  const auto is_in_model = [&](const Channel& channel) {
    return std::ranges::count(names, channel.name) > 0;
  };
  // Microphone file names differ between recordings, so they may be matched by index.
  const bool match_by_index =
      std::ranges::all_of(names, &std::string::empty) ||
      (!has_names(channels_) && std::ranges::none_of(names, is_index_key)) ||
      (has_file_per_channel_ && std::ranges::none_of(channels_, is_in_model));
  if (!match_by_index) return find_channels_by_name(channels_, names, source_name, "the model");
  std::vector<Index> signals = get_default_selection();
  if (signals.size() != names.size() && !has_file_per_channel_) {
    // A channel classified as a counter here may have been a signal in the file that the model was
    // fitted on.
    std::vector<Index> candidates = make_indices(std::ssize(channels_));
    std::erase_if(candidates, [&](Index channel) {
      return !is_signal(channels_[channel]) && !files_.front()->exclusion_reasons.contains(channel);
    });
    if (candidates.size() == names.size()) return candidates;
  }
  if (signals.size() != names.size()) {
    throw_input_error("{} has {}, but the model expects {}", source_name,
                      format_count(std::ssize(signals), "signal channel"), names.size());
  }
  return signals;
}

RecordingPtr Dataset::get_recording(const std::vector<Index>& channels) const {
  for (const Index channel : channels) {
    if (channel < 0 || channel >= std::ssize(channels_)) {
      throw OptionError(std::format("channel index {} is out of range for {} channels", channel,
                                    channels_.size()));
    }
  }
  std::vector<RecordingPtr> parts;
  if (!has_file_per_channel_) {
    for (std::size_t file = 0; file < files_.size(); ++file) {
      parts.push_back(files_[file]->get_recording(to_file_indices(file, channels)));
    }
    return concatenate_samples(parts);
  }
  // Concatenate all files first, so that the length does not depend on `channels`.
  for (Index file = 0; file < std::ssize(files_); ++file) {
    parts.push_back(files_[file]->get_recording({to_file_indices(file, {file}).front()}));
  }
  const RecordingPtr concatenated = concatenate_channels(parts);
  RecordingInfo info = concatenated->info();
  info.channels = channels_;
  return unmix::select_channels(replace_info(concatenated, std::move(info)), channels);
}

std::vector<Range> Dataset::get_file_ranges(const std::vector<Index>& channels) const {
  if (has_file_per_channel_) return {{0, get_recording(channels)->n_samples()}};
  std::vector<Range> ranges;
  for (std::size_t file = 0; file < files_.size(); ++file) {
    const Index begin = ranges.empty() ? 0 : ranges.back().end;
    ranges.push_back(
        {begin, begin + files_[file]->get_recording(to_file_indices(file, channels))->n_samples()});
  }
  return ranges;
}

std::vector<Range> Dataset::find_bad_intervals(const std::vector<Index>& channels) const {
  std::vector<Range> intervals;
  const std::vector<Range> file_ranges = get_file_ranges(channels);
  for (std::size_t index = 0; index < files_.size(); ++index) {
    const RecordingFile& file = *files_[index];
    const Range range = file_ranges[has_file_per_channel_ ? 0 : index];
    // `channels` may be stored at a lower sampling rate than the file's highest.
    const double rate =
        file.info.sampling_rate *
        (has_file_per_channel_ ? 1 : static_cast<double>(range.size()) / file.info.n_samples);
    const auto to_sample_index = [&](double time) {
      return range.begin + std::lrint(std::clamp<double>(time * rate, 0, range.size()));
    };
    for (const Event& event : file.get_events()) {
      if (!event.is_bad() || range.size() == 0) continue;
      intervals.push_back(
          {to_sample_index(event.onset), to_sample_index(event.onset + event.duration)});
    }
  }
  return merge_ranges(std::move(intervals));
}

std::vector<double> Dataset::get_segment_times() const {
  const std::vector<double>& times = files_.front()->segment_times;
  const bool is_increasing = std::ranges::adjacent_find(times, std::greater_equal()) == times.end();
  return files_.size() == 1 && is_increasing ? times : std::vector<double>{};
}

std::vector<Range> Dataset::find_padding(const std::vector<Index>& channels,
                                         const Execution& execution) const {
  std::vector<Range> padding;
  ThreadPool thread_pool(execution);
  Index start = 0;
  for (std::size_t file = 0; file < files_.size() && !has_file_per_channel_; ++file) {
    const std::vector<Index> file_channels = to_file_indices(file, channels);
    const RecordingPtr part = files_[file]->get_recording(file_channels);
    std::vector<double> zeros(file_channels.size());
    std::ranges::transform(file_channels, zeros.begin(),
                           [&](Index channel) { return files_[file]->get_zero_level(channel); });
    if (std::ranges::count(zeros, 0) < std::ssize(zeros)) {
      for (const Range gap : find_gaps(*part, zeros, thread_pool)) {
        padding.push_back({start + gap.begin, start + gap.end});
      }
    }
    start += part->n_samples();
  }
  return padding;
}

RecordingPtr read_recording(const std::filesystem::path& path, const ReadOptions& options) {
  const Dataset dataset({path}, options);
  return dataset.get_recording(dataset.select_channels());
}

}  // namespace unmix
