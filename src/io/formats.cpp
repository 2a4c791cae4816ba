#include <algorithm>
#include <cmath>
#include <format>

#include "io/bids_channels.h"
#include "io/channel_values.h"
#include "io/recording_file.h"
#include "io/text.h"
#include "io/unsupported_formats.h"

namespace unmix {
namespace {

const std::vector<Format>& get_formats() {
#define UNMIX_DESCRIBE_FORMAT(function) function(),
  static const std::vector<Format> formats = {UNMIX_FORMATS(UNMIX_DESCRIBE_FORMAT)};
#undef UNMIX_DESCRIBE_FORMAT
  return formats;
}

/// The format of standard output, and of inputs that match no extension or signature.
const Format& get_default_format() { return *find_format_by_extension("table.csv"); }

const Format& detect_input_format(const FileSource& source) {
  if (const Format* format = find_format_by_extension(source.path)) return *format;
  for (const Format& format : get_formats()) {
    for (const std::string_view signature : format.signatures) {
      if (source.bytes.read_string(0, std::ssize(signature)) == signature) return format;
    }
  }
  return get_default_format();
}

/// EDF+C has no gaps, so EEGLAB, MNE and unmix mark each break with an annotation.
void add_boundary_breaks(RecordingFile& file) {
  std::vector<Index>& breaks = file.info.breaks;
  const std::size_t old_count = breaks.size();
  for (const Event& event : file.get_events()) {
    const double sample = std::round(event.onset * file.info.sampling_rate);
    if (event.is_boundary() && sample > 0 && sample < file.info.n_samples)
      breaks.push_back(static_cast<Index>(sample));
  }
  std::ranges::sort(breaks);
  breaks.erase(std::ranges::unique(breaks).begin(), breaks.end());
  if (breaks.size() != old_count) file.segment_times.clear();
}

}  // namespace

const Format* find_format_by_extension(const std::filesystem::path& path) {
  const std::string extension = get_extension(path);
  for (const Format& format : get_formats()) {
    if (std::ranges::count(format.extensions, extension) > 0) return &format;
  }
  return nullptr;
}

std::shared_ptr<RecordingFile> open_file(const std::filesystem::path& path,
                                         const ReadOptions& options) {
  if (const auto rate = options.sampling_rate; rate && !(*rate > 0 && std::isfinite(*rate))) {
    throw OptionError(std::format("the sampling rate must be finite and above 0, got {}", *rate));
  }
  const auto open_bytes = [&](const auto& file) { return Bytes::open(file, options.execution); };
  FileSource source{path, open_bytes(path), options, open_bytes};
  try {
    if (source.bytes.size() == 0) throw_input_error("the file is empty");
    const Format& format = detect_input_format(source);
    if (!format.supports_partial_reads) source.bytes = source.bytes.read_all(options.execution);
    if (&format == &get_default_format()) reject_unsupported_format(source);
    std::unique_ptr<RecordingFile> file = format.open(source);
    file->format = &format;
    file->paths.insert(file->paths.begin(), path);
    file->info.source_name = get_source_name(path);
    if (options.sampling_rate && options.sampling_rate != file->info.sampling_rate) {
      file->info.sampling_rate = *options.sampling_rate;
      file->segment_times.clear();
    }
    for (Channel& channel : file->info.channels) {
      // Micro is the only non-ASCII SI prefix, so an invalid byte before "V" must have encoded it.
      if (channel.unit == "\uFFFDV") channel.unit = "\u00B5V";
    }
    // The table reader has already classified the channels from all values.
    if (&format != &get_default_format()) classify_by_values(*file);
    apply_bids_channels(source, *file);
    if (format.supports_events) add_boundary_breaks(*file);
    return file;
  } catch (const InputError& error) {
    throw_input_error("{}: {}", get_source_name(path), replace_invalid_bytes(error.what()));
  }
}

const Format& get_output_format(const std::filesystem::path& path) {
  const Format* format = path == "-" ? &get_default_format() : find_format_by_extension(path);
  if (format != nullptr && format->write != nullptr) return *format;
  std::vector<std::string> extensions;
  for (const Format& other : get_formats()) {
    if (other.write != nullptr) extensions.emplace_back(other.extensions.front());
  }
  const std::string cause = format == nullptr ? "unknown file extension"
                                              : std::format("{} files are read-only", format->name);
  throw OptionError(
      std::format("can't write {}: {}. Supported extensions: {}; .vhdr preserves channel names, "
                  "sampling rate and events, and EEGLAB and MNE can read it",
                  path.string(), cause, format_list(extensions)));
}

}  // namespace unmix
