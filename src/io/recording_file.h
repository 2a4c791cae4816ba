// The interface that every file format implements for reading and writing.
#pragma once

#include <filesystem>
#include <format>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "io/bytes.h"
#include "unmix/dataset.h"

namespace unmix {

/// Well above the voxel count of an fMRI scan, the input with the most channels in practice.
inline constexpr Index kMaxChannelCount = Index{1} << 20;

/// `open_file` prefixes the message with the file name.
template <class... Values>
[[noreturn]] void throw_input_error(std::format_string<Values...> message, Values&&... values) {
  throw InputError(std::format(message, std::forward<Values>(values)...));
}

/// Throws `InputError` unless 1 <= `n_channels` <= `kMaxChannelCount`.
void check_channel_count(Index n_channels);

/// An annotation or a marker, in seconds of stored samples.
struct Event {
  double onset = 0;
  double duration = 0;
  std::string type{};
  std::string text{};

  /// In MNE's notation: "type/text", or `text` if `type` is empty.
  [[nodiscard]] std::string get_description() const {
    return type.empty() ? text : type + "/" + text;
  }
  /// Whether it marks its samples as unusable: its description starts with "bad", in any case.
  [[nodiscard]] bool is_bad() const;
  [[nodiscard]] bool is_boundary() const { return text == "boundary" || text == "EDGE boundary"; }
};

/// A table's time or label column, as verbatim text.
struct TextColumn {
  std::string name{};
  std::function<std::string(Index sample)> text{};
};

/// The data of an output file. A format that does not support `columns` or `events` omits them.
struct Content {
  RecordingPtr values{};
  std::vector<TextColumn> columns{};
  std::vector<Event> events{};
};

/// Replacement `values` for zero or more `channels` of a file. They may be shorter than the file.
struct ChannelUpdate {
  std::vector<Index> channels{};
  RecordingPtr values{};
};

struct Destination {
  std::filesystem::path path;
  Outputs& outputs;
  Execution execution;
  /// A writer appends a note for each modification that the format required.
  std::vector<std::string>& notes;
};

struct Format;

class RecordingFile {
 public:
  RecordingFile() = default;
  /// For a file that stores a single array.
  explicit RecordingFile(RecordingPtr array) : info(array->info()), array_(std::move(array)) {}
  virtual ~RecordingFile() = default;

  /// A recording of `channels`, with the metadata of `info`.
  [[nodiscard]] virtual RecordingPtr get_recording(const std::vector<Index>& channels) const;

  /// The sample count of one channel. With mixed sampling rates, `info.n_samples` is the maximum.
  [[nodiscard]] virtual Index get_channel_length(Index /*channel*/) const { return info.n_samples; }

  /// The physical value of a stored 0.
  [[nodiscard]] virtual double get_zero_level(Index /*channel*/) const { return 0; }

  [[nodiscard]] virtual std::vector<Event> get_events() const { return {}; }
  [[nodiscard]] virtual TextColumn get_text_column(Index /*channel*/) const { return {}; }

  /// For each table row that has delimiters but no values, the index of the next sample.
  [[nodiscard]] virtual std::vector<Index> find_empty_rows() const { return {}; }

  /// Adds the warning that only `actual_count` of `declared_count` are in the file.
  void add_truncation_warning(Index declared_count, Index actual_count, std::string_view unit);

  /// Writes the file in its original format with `update` applied. The default calls
  /// `Format::write`.
  virtual void rewrite(const ChannelUpdate& update, const Destination& destination) const;

  /// Returns all channels with `update` applied.
  [[nodiscard]] RecordingPtr apply_update(const ChannelUpdate& update) const;

  RecordingInfo info;
  const Format* format = nullptr;
  /// The main file, then its companion files.
  std::vector<std::filesystem::path> paths;
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
  /// The reason for each channel that its values or the file's metadata exclude from the fit.
  std::map<Index, std::string> exclusion_reasons;
  /// See `Dataset::get_segment_times`.
  std::vector<double> segment_times;

 protected:
  /// Converts onsets and durations from samples. Returns no events if the sampling rate is unknown.
  [[nodiscard]] std::vector<Event> convert_to_seconds(std::vector<Event> events) const;

  RecordingPtr array_;
};

struct FileSource {
  std::filesystem::path path;
  Bytes bytes;
  ReadOptions options;
  /// Opens a companion file, as `Bytes::open` does.
  std::function<Bytes(const std::filesystem::path&)> open;

  /// Reads a companion file fully into `view`.
  [[nodiscard]] Bytes load_companion(const std::filesystem::path& companion) const {
    return open(companion).read_all(options.execution);
  }
};

struct Format {
  std::string_view name{};
  /// In lower case, the default first.
  std::vector<std::string_view> extensions{};
  /// Magic bytes that identify the format if the extension does not.
  std::vector<std::string_view> signatures{};
  std::unique_ptr<RecordingFile> (*open)(const FileSource&) = nullptr;
  /// Null for a read-only format.
  void (*write)(const Content&, const Destination&) = nullptr;
  /// Whether the format stores channel names, which distinguish a trigger from a signal.
  bool supports_triggers = true;
  bool needs_sampling_rate = true;
  bool supports_events = false;
  /// Whether `open` accepts a large file, whose `view` is empty. Otherwise it is read into memory.
  bool supports_partial_reads = false;
};

/// The factory function of each format. Adding a line here registers a format.
#define UNMIX_FORMATS(FORMAT)     \
  FORMAT(make_table_format)       \
  FORMAT(make_npy_format)         \
  FORMAT(make_edf_format)         \
  FORMAT(make_bdf_format)         \
  FORMAT(make_brainvision_format) \
  FORMAT(make_audio_format)       \
  FORMAT(make_mat_format)         \
  FORMAT(make_eeglab_format)

#define UNMIX_DECLARE_FORMAT(function) Format function();
UNMIX_FORMATS(UNMIX_DECLARE_FORMAT)
#undef UNMIX_DECLARE_FORMAT

/// In lower case, including the dot.
std::string get_extension(const std::filesystem::path& path);

/// Returns null for an unknown extension.
const Format* find_format_by_extension(const std::filesystem::path& path);

/// Whether `path` is an existing directory, or does not exist and has no extension.
bool is_directory_path(const std::filesystem::path& path);

std::shared_ptr<RecordingFile> open_file(const std::filesystem::path& path,
                                         const ReadOptions& options);

/// Selects the format by extension. Throws an `OptionError` that lists the writable formats if none
/// matches.
const Format& get_output_format(const std::filesystem::path& path);

/// Encodes `n_blocks` blocks in parallel, and writes them in order.
void write_blocks(OutputFile& file, Index n_blocks, const Execution& execution,
                  const std::function<void(Index block, std::string& bytes)>& encode);

}  // namespace unmix
