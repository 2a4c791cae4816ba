#include "io/formats/brainvision.h"

#include <cmath>
#include <format>
#include <numbers>

#include "core/buffer.h"
#include "io/channel_types.h"
#include "io/text.h"
#include "recording/wrappers.h"

namespace unmix {
namespace brainvision {
namespace {

/// Splits `entry` at commas and pads the result to `min_count` fields. "\1" is an escaped comma.
std::vector<std::string> split_fields(const std::string& entry, std::size_t min_count) {
  std::vector<std::string> fields;
  for (const std::string_view part : split_string(entry, ',')) {
    std::string& field = fields.emplace_back();
    for (std::size_t index = 0; index < part.size(); ++index) {
      const bool is_comma = part.substr(index, 2) == "\\1";
      field += is_comma ? ',' : part[index];
      index += is_comma ? 1 : 0;
    }
  }
  fields.resize(std::max(fields.size(), min_count));
  return fields;
}

template <class T>
T parse_finite_number(const std::string& text, std::string_view field_name) {
  const auto value = to_number<T>(text);
  if (!value || !std::isfinite(*value))
    throw_input_error("invalid BrainVision header: {} must be a finite number, got {}", field_name,
                      quote_excerpt(text));
  return *value;
}

/// Theta is the polar angle from the vertex, negative on the left. Phi is the azimuth from the
/// right ear.
std::optional<std::array<double, 3>> parse_position(const std::string& entry) {
  const std::vector<std::string> fields = split_fields(entry, 3);
  const auto get_coordinate = [&](int index) {
    return to_number<double>(fields[index]).value_or(0);
  };
  const double theta = get_coordinate(1) * std::numbers::pi / 180;
  const double phi = get_coordinate(2) * std::numbers::pi / 180;
  return normalise_position(get_coordinate(0) * std::sin(theta) * std::cos(phi),
                            get_coordinate(0) * std::sin(theta) * std::sin(phi),
                            get_coordinate(0) * std::cos(theta));
}

class File final : public RecordingFile {
 public:
  explicit File(const FileSource& source) {
    metadata_.header = Settings(source.bytes);
    if (const std::string type = get_common_setting("datatype");
        !type.empty() && type != "timedomain") {
      throw_input_error("unsupported DataType {}; expected TIMEDOMAIN", quote_excerpt(type));
    }
    const auto interval =
        parse_finite_number<double>(get_common_setting("samplinginterval"), "SamplingInterval");
    if (interval < 1e-3)
      throw_input_error("SamplingInterval must be at least 0.001 microseconds, got {}", interval);
    info.sampling_rate = 1e6 / interval;
    metadata_.encoding.planar = get_common_setting("dataorientation") == "vectorized";
    is_binary_ = get_common_setting("dataformat") == "binary";
    read_channels();

    const Bytes data = load_companion(source, "datafile", ".eeg");
    const RecordingPtr stored = is_binary_ ? read_binary(data) : read_text(source, data);
    info.n_samples = stored->n_samples();
    array_ = apply_channel_gains(replace_info(stored, info), metadata_.resolutions);
    read_markers(source);
  }

  [[nodiscard]] std::vector<Event> get_events() const override {
    return convert_to_seconds(markers_);
  }

  void rewrite(const ChannelUpdate& change, const Destination& destination) const override {
    if (!is_binary_) return RecordingFile::rewrite(change, destination);
    brainvision::rewrite_brainvision_file(metadata_, apply_update(change), destination);
  }

 private:
  [[nodiscard]] std::string get_common_setting(std::string_view key) const {
    return to_lower_case(metadata_.header.get_value("common infos", key));
  }

  /// Falls back to the header's path with `extension`, because renamed files often still reference
  /// their old names.
  Bytes load_companion(const FileSource& source, std::string_view key, const char* extension) {
    std::string name = metadata_.header.get_value("common infos", key);
    name.erase(0, name.find_last_of("/\\") + 1);
    // "$b" is the specification's placeholder for the header's base name.
    if (const std::size_t position = name.find("$b"); position != std::string::npos) {
      name.replace(position, 2, source.path.stem().string());
    }
    auto path = source.path.parent_path() / name;
    const auto fallback_path = std::filesystem::path(source.path).replace_extension(extension);
    std::error_code missing;
    if (!is_regular_file(path, missing) && is_regular_file(fallback_path, missing)) {
      notes.push_back(
          std::format("The header references {}, which does not exist; reading {} instead.",
                      quote_excerpt(name), fallback_path.filename().string()));
      path = fallback_path;
    }
    const Bytes bytes = source.open(path);
    paths.push_back(path);
    return bytes;
  }

  void read_channels() {
    const auto n_channels =
        parse_finite_number<Index>(get_common_setting("numberofchannels"), "NumberOfChannels");
    check_channel_count(n_channels);
    for (Index number = 1; number <= n_channels; ++number) {
      const std::string key = std::format("ch{}", number);
      const std::string entry = metadata_.header.get_value("channel infos", key);
      if (entry.empty())
        throw_input_error("the header declares {} channels, but has no Ch{} entry", n_channels,
                          number);
      const std::vector<std::string> fields = split_fields(entry, 4);
      const double resolution =
          trim_whitespace(fields[2]).empty()
              ? 1
              : parse_finite_number<double>(fields[2], "a channel's resolution");
      if (!std::isnormal(resolution))
        throw_input_error("the resolution of Ch{} must be nonzero", number);
      metadata_.resolutions.push_back(resolution);
      Channel channel{.name = fields[0],
                      .type = infer_type_from_name(fields[0]),
                      .unit = fields[3].empty() ? "µV" : fields[3],
                      .position = parse_position(metadata_.header.get_value("coordinates", key))};
      if (channel.type == ChannelType::unknown) {
        channel.type = channel.unit.ends_with('V') ? ChannelType::eeg : ChannelType::other;
      }
      info.channels.push_back(std::move(channel));
    }
  }

  [[nodiscard]] Index count_samples(Index n_bytes) {
    const Index n_channels = std::ssize(info.channels);
    const Index sample_size = n_channels * metadata_.encoding.width;
    const std::string data_points = get_common_setting("datapoints");
    Index declared_count =
        data_points.empty() ? 0 : parse_finite_number<Index>(data_points, "DataPoints");
    if (n_channels > 1 && declared_count > 0 &&
        declared_count == n_bytes / metadata_.encoding.width) {
      notes.emplace_back(
          "DataPoints in the header is interpreted as the total value count of all channels.");
      declared_count = 0;
    }
    // A truncated planar file lacks entire channels, so it can't be read partially.
    if (metadata_.encoding.planar && declared_count != 0) {
      check_data_size(n_bytes, declared_count, n_channels, metadata_.encoding.width);
      return declared_count;
    }
    const Index complete_count = n_bytes / sample_size;
    if (complete_count == 0 || (metadata_.encoding.planar && n_bytes % sample_size != 0)) {
      throw_input_error(
          "truncated data file: its size, {} bytes, is not a positive multiple of the sample size, "
          "{} bytes",
          n_bytes, sample_size);
    }
    declared_count = std::max(declared_count, divide_up(n_bytes, sample_size));
    if (declared_count > complete_count)
      add_truncation_warning(declared_count, complete_count, "sample");
    return complete_count;
  }

  RecordingPtr read_binary(const Bytes& data) {
    const std::string name =
        to_lower_case(metadata_.header.get_value("binary infos", "binaryformat"));
    const std::map<std::string, ValueType> types = {{"int_16", ValueType::int16},
                                                    {"uint_16", ValueType::uint16},
                                                    {"int_32", ValueType::int32},
                                                    {"ieee_float_32", ValueType::float32}};
    if (!types.contains(name))
      throw_input_error("unsupported BinaryFormat {}", quote_excerpt(name));
    for (const char* key : {"DataOffset", "ChannelOffset", "SegmentHeaderSize", "TrailerSize"}) {
      if (to_number<Index>(metadata_.header.get_value("binary infos", to_lower_case(key)))
              .value_or(0) != 0) {
        throw_input_error("a nonzero {} is not supported; export the recording again without it",
                          key);
      }
    }
    Encoding& encoding = metadata_.encoding;
    encoding.is_float = name == "ieee_float_32";
    encoding.width = name.ends_with("16") ? 2 : 4;
    const auto make_layout = encoding.planar ? ArrayLayout::planar : ArrayLayout::interleaved;
    const ArrayLayout layout =
        make_layout(types.at(name), count_samples(data.size()), std::ssize(info.channels));
    Decoder decoder{encoding.width};
    if (!encoding.is_float) {
      for (Index channel = 0; channel < layout.n_channels; ++channel) {
        info.channels[channel].rounding_step = std::abs(metadata_.resolutions[channel]);
      }
      if (to_lower_case(metadata_.header.get_value("binary infos", "usebigendianorder")) == "yes") {
        decoder.decode = [width = encoding.width](std::string_view bytes) {
          return swap_byte_order(bytes, width);
        };
      }
    }
    return make_stored_recording(data, 0, layout, {}, decoder);
  }

  [[nodiscard]] RecordingPtr read_text(const FileSource& source, const Bytes& data) {
    const auto get_setting = [&](const char* key) {
      return metadata_.header.get_value("ascii infos", key);
    };
    const auto get_count = [&](const char* key) {
      return std::max<Index>(0, to_number<Index>(get_setting(key)).value_or(0));
    };
    const ReadOptions options{.transpose = metadata_.encoding.planar,
                              .delimiter = ' ',
                              .decimal_mark = get_setting("decimalsymbol") == "," ? ',' : '.',
                              .header = false,
                              .skip_lines = get_count("skiplines"),
                              .encoding = "ISO-8859-1",
                              .execution = source.options.execution};
    const auto table = make_table_format().open(
        {source.path, data.read_all(options.execution), options, source.open});
    const Index n_skipped = options.transpose ? 0 : get_count("skipcolumns");
    std::vector<Index> columns = make_indices(std::ssize(table->info.channels));
    if (std::ssize(columns) - n_skipped != std::ssize(info.channels)) {
      throw_input_error("the header declares {} channels, the data file contains {}",
                        info.channels.size(), std::ssize(columns) - n_skipped);
    }
    columns.erase(columns.begin(), columns.begin() + n_skipped);
    RecordingPtr values = table->get_recording(columns);
    if (options.transpose) {
      // The table reader has already consumed a leading text column as the channel names.
      const Index name_count = table->info.channels[0].name.empty() ? 0 : 1;
      const Index first_sample =
          std::clamp<Index>(get_count("skipcolumns") - name_count, 0, values->n_samples() - 1);
      values = slice_recording(values, {first_sample, values->n_samples()});
    }
    warnings = table->warnings;
    if (const Index declared = to_number<Index>(get_common_setting("datapoints")).value_or(0);
        declared > values->n_samples() && declared != values->n_samples() * values->n_channels()) {
      add_truncation_warning(declared, values->n_samples(), "sample");
    }
    return values;
  }

  void read_markers(const FileSource& source) {
    if (get_common_setting("markerfile").empty()) return;
    try {
      metadata_.markers = Settings(load_companion(source, "markerfile", ".vmrk"));
    } catch (const InputError& error) {
      return notes.push_back(
          std::format("The marker file could not be read and is ignored: {}.", error.what()));
    }
    // Marker numbers may start at any value, and have gaps where markers were deleted.
    for (const std::string& entry : metadata_.markers.get_section_values("marker infos")) {
      const std::vector<std::string> fields = split_fields(entry, 4);
      const Index sample = std::max<Index>(1, to_number<Index>(fields[2]).value_or(1)) - 1;
      if (fields[0] != "New Segment") {
        const double duration = to_number<Index>(fields[3]).value_or(0);
        markers_.push_back({static_cast<double>(sample), duration, fields[0], fields[1]});
      } else if (sample > 0 && sample < info.n_samples) {
        info.breaks.push_back(sample);
      }
    }
    std::ranges::stable_sort(markers_, {}, &Event::onset);
    std::ranges::sort(info.breaks);
    info.breaks.erase(std::unique(info.breaks.begin(), info.breaks.end()), info.breaks.end());
  }

  InputMetadata metadata_;
  bool is_binary_ = true;
  /// Times are in samples, because the caller may still override the sampling rate.
  std::vector<Event> markers_;
};

std::unique_ptr<RecordingFile> open_brainvision_file(const FileSource& source) {
  return std::make_unique<File>(source);
}

}  // namespace
}  // namespace brainvision

Format make_brainvision_format() {
  return {.name = "BrainVision",
          .extensions = {".vhdr"},
          .open = brainvision::open_brainvision_file,
          .write = brainvision::write_brainvision_file,
          .supports_events = true};
}

}  // namespace unmix
