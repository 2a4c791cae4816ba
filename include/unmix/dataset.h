// One or more files, read as one recording. docs/formats.md describes each format.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "unmix/export.h"
#include "unmix/outputs.h"
#include "unmix/read_options.h"
#include "unmix/recording.h"

namespace UNMIX_EXPORT unmix {

/// Each entry is a name, a pattern such as "Fp*", a type such as "type:eeg", or 0-based channel
/// indices such as "3" or "0-7".
struct ChannelSelection {
  /// By default, the channels for which `Dataset::explain_exclusion` gives no reason.
  std::vector<std::string> include{};
  std::vector<std::string> exclude{};
};

/// The name of `type`, such as "eeg".
std::string_view to_string(ChannelType type);

/// Whether a channel holds measurements: triggers, times and labels do not.
inline bool is_signal(const Channel& channel) {
  return channel.type != ChannelType::trigger && channel.type != ChannelType::time &&
         channel.type != ChannelType::label;
}

class RecordingFile;
struct Content;
struct Destination;

/// Single-channel files are concatenated as channels, as for microphones. Other files are
/// concatenated in time, with their channels matched by name. "-" is standard input.
class Dataset {
 public:
  /// Throws `InputError` for a file that is missing or malformed.
  explicit Dataset(const std::vector<std::filesystem::path>& paths,
                   const ReadOptions& options = {});

  /// All channels, including non-signal ones. The other functions take and return indices into this
  /// list.
  [[nodiscard]] const std::vector<Channel>& get_channels() const { return channels_; }

  /// Every file that is read, including companion files. Pass these to `Outputs`.
  [[nodiscard]] std::vector<std::filesystem::path> get_paths() const;

  /// The number of files given to the constructor.
  [[nodiscard]] Index get_file_count() const { return std::ssize(files_); }

  /// The default extension of the first file's format, such as ".edf".
  [[nodiscard]] std::string_view get_format() const;

  /// Informational messages on how the files were parsed.
  [[nodiscard]] const std::vector<std::string>& get_notes() const { return notes_; }

  /// Warnings about missing or inconsistent content, such as a truncated recording.
  [[nodiscard]] const std::vector<std::string>& get_warnings() const { return warnings_; }

  /// Sets the sampling rate of the files that have none.
  void set_missing_rate(double sampling_rate);

  /// The options given to the constructor, without `execution`.
  [[nodiscard]] const ReadOptions& get_read_options() const { return read_options_; }

  /// Why a channel is not fitted by default, such as "a counter". Empty if it is fitted.
  [[nodiscard]] const std::string& explain_exclusion(Index channel) const {
    return exclusion_reasons_.at(channel);
  }

  [[nodiscard]] std::vector<Index> select_channels(const ChannelSelection& selection = {}) const;

  /// The keys by which `match_channels` identifies `channels`. "#3" is the unnamed channel at index
  /// 3, and "Fz#2" is the second channel named Fz.
  [[nodiscard]] std::vector<std::string> get_channel_names(
      const std::vector<Index>& channels) const;

  /// The indices of the channels with these `names`, in that order. If either side has no names,
  /// returns the default selection, provided that its size matches.
  [[nodiscard]] std::vector<Index> match_channels(const std::vector<std::string>& names) const;

  /// Channels that are stored at different rates are resampled to the highest one.
  [[nodiscard]] RecordingPtr get_recording(const std::vector<Index>& channels) const;

  /// The sample range of each file in `get_recording(channels)`; one range for files that are
  /// concatenated as channels.
  [[nodiscard]] std::vector<Range> get_file_ranges(const std::vector<Index>& channels) const;

  /// The samples of `get_recording(channels)` covered by annotations or markers that start with
  /// "bad".
  [[nodiscard]] std::vector<Range> find_bad_intervals(const std::vector<Index>& channels) const;

  /// The file's timestamps of the first sample and of each break. Empty if there are several files,
  /// or if the timestamps are absent or decrease.
  [[nodiscard]] std::vector<double> get_segment_times() const;

  /// The gaps that a recorder filled with stored zeros, if the file's scaling maps those to nonzero
  /// values, so that screening would miss them.
  [[nodiscard]] std::vector<Range> find_padding(const std::vector<Index>& channels,
                                                const Execution& execution = {}) const;

  /// Writes per-sample `values`, such as the sources, in the format given by the extension of
  /// `path`. A table also gets this dataset's time and label columns. A table or an NPY file also
  /// gets a row of NaN for each empty row of the input.
  std::vector<std::string> write_derived_signals(const RecordingPtr& values,
                                                 const std::filesystem::path& path,
                                                 Outputs& outputs,
                                                 const Execution& execution = {}) const;

  /// Writes the selected channels in the format given by the extension of `path`. With an empty
  /// `selection`, writes all that the format supports. Returns messages on the changes required.
  std::vector<std::string> convert_format(const ChannelSelection& selection,
                                          const std::filesystem::path& path, Outputs& outputs,
                                          const Execution& execution = {}) const;

  /// Writes a copy of the dataset with `channels` replaced by `values`. In the input's format, all
  /// other content is preserved exactly. If `path` is a directory, each file is written there under
  /// its original name. Returns messages on the changes required to store the values.
  std::vector<std::string> write_modified_copy(const std::vector<Index>& channels,
                                               const RecordingPtr& values,
                                               const std::filesystem::path& path, Outputs& outputs,
                                               const Execution& execution = {}) const;

 private:
  /// The file-local indices of those `channels` that `file` contains.
  [[nodiscard]] std::vector<Index> to_file_indices(std::size_t file,
                                                   const std::vector<Index>& channels) const;
  [[nodiscard]] Index get_sample_count(Index channel) const;
  [[nodiscard]] std::vector<Index> get_default_selection() const;
  [[nodiscard]] std::vector<Index> apply_selection(const std::vector<Index>& default_channels,
                                                   const ChannelSelection& selection) const;
  void concatenate_file_channels();
  void find_exclusion_reasons();
  void add_exclusion_note();
  std::vector<std::string> write_converted(const RecordingPtr& values,
                                           const std::filesystem::path& path, Outputs& outputs,
                                           const Execution& execution) const;
  [[nodiscard]] Content make_content(const RecordingPtr& values) const;
  void add_columns_and_events(Content& content) const;
  /// The channels that the format of `path` can store.
  [[nodiscard]] std::vector<Index> get_storable_channels(const std::filesystem::path& path) const;
  [[nodiscard]] RecordingPtr add_unmodified_channels(const std::vector<Index>& channels,
                                                     const RecordingPtr& values,
                                                     const std::filesystem::path& path) const;
  void write_each_file(const std::vector<Index>& channels, const RecordingPtr& values,
                       const Destination& directory) const;

  std::vector<std::shared_ptr<RecordingFile>> files_;
  bool has_file_per_channel_ = false;
  std::vector<Channel> channels_;
  std::vector<std::string> exclusion_reasons_;
  std::vector<std::string> notes_;
  std::vector<std::string> warnings_;
  ReadOptions read_options_;
};

}  // namespace unmix
