// EEGLAB's .set format: a MAT file with the struct EEG or its fields. The values may be in a
// separate .fdt file.
#include <cmath>
#include <format>
#include <numbers>

#include "io/channel_types.h"
#include "io/formats/mat.h"
#include "io/stored_array.h"
#include "io/text.h"
#include "recording/wrappers.h"

namespace unmix {
namespace eeglab {
namespace {

Index read_count_field(const MatValue& set, std::string_view name) {
  const auto count = set.get_field(name).get_scalar();
  if (!count || *count < 1 || *count > 2e9)
    throw_input_error("not an EEGLAB set: the field {} is missing or invalid", name);
  return static_cast<Index>(*count);
}

/// X points to the nose and Y to the left ear. Theta is the azimuth from the nose toward the right,
/// and a radius of 0.5 is level with the ears.
std::optional<std::array<double, 3>> read_position(const MatValue& locations, Index channel) {
  const auto get_coordinate = [&](const char* name) {
    return locations.get_field(name, channel).get_scalar();
  };
  if (get_coordinate("X") && get_coordinate("Y") && get_coordinate("Z"))
    return normalise_position(-*get_coordinate("Y"), *get_coordinate("X"), *get_coordinate("Z"));
  if (!get_coordinate("theta") || !get_coordinate("radius")) return std::nullopt;
  const double azimuth = *get_coordinate("theta") * std::numbers::pi / 180;
  const double polar_angle = *get_coordinate("radius") * std::numbers::pi;
  return normalise_position(std::sin(polar_angle) * std::sin(azimuth),
                            std::sin(polar_angle) * std::cos(azimuth), std::cos(polar_angle));
}

/// `nosedir` is the axis that points to the nose, if it is not +X.
std::array<double, 3> apply_nose_direction(std::array<double, 3> position,
                                           std::string_view nosedir) {
  const auto [right, front, up] = position;
  if (nosedir == "+y") return {front, -right, up};
  if (nosedir == "-y") return {-front, right, up};
  return nosedir == "-x" ? std::array{-right, -front, up} : position;
}

Channel read_channel(const MatValue& set, Index index) {
  const MatValue& locations = set.get_field("chanlocs");
  Channel channel{.name = locations.get_field("labels", index).text,
                  .type = parse_stated_type(locations.get_field("type", index).text),
                  .unit = "µV",
                  .position = read_position(locations, index)};
  if (channel.position) {
    channel.position = apply_nose_direction(
        *channel.position, to_lower_case(set.get_field("chaninfo").get_field("nosedir").text));
  }
  // Importers set every channel's type to EEG, so the name takes precedence over that type.
  if (channel.type == ChannelType::unknown || channel.type == ChannelType::eeg) {
    channel.type = infer_type_from_name(channel.name);
  }
  if (channel.type == ChannelType::unknown) channel.type = ChannelType::eeg;
  return channel;
}

/// Returns the struct EEG, the file's top-level variables, or the element of ALLEEG that `variable`
/// selects.
MatValue select_dataset(const MatValue& variables, const std::string& variable) {
  const MatValue& datasets = variables.get_field("ALLEEG");
  if (variable.empty() && variables.get_field("EEG").get_element_count() > 0)
    return variables.get_field("EEG");
  if (datasets.get_element_count() == 0)
    return variables.get_field("EEG").get_element_count() > 0 ? variables.get_field("EEG")
                                                              : variables;
  for (Index index = 0; index < datasets.get_element_count(); ++index) {
    if (variable == std::format("ALLEEG({})", index + 1) || datasets.get_element_count() == 1) {
      return datasets.get_element(index);
    }
  }
  throw_input_error("ALLEEG contains {} datasets; choose one with --variable 'ALLEEG(1)'",
                    datasets.get_element_count());
}

/// A renamed .set file still references the old `name`, so this also tries the base name of
/// `set_path`, as EEGLAB does. Returns an empty path if no candidate exists.
std::filesystem::path find_data_file(const std::filesystem::path& set_path, std::string_view name) {
  const std::filesystem::path declared_path =
      set_path.parent_path() / name.substr(name.find_last_of("/\\") + 1);
  const auto make_sibling_path = [&](const std::filesystem::path& extension) {
    return std::filesystem::path(set_path).replace_extension(extension);
  };
  for (const auto& path :
       {declared_path, make_sibling_path(declared_path.extension()), make_sibling_path(".fdt")}) {
    if (std::error_code missing; path != set_path && is_regular_file(path, missing)) return path;
  }
  return {};
}

class File final : public RecordingFile {
 public:
  explicit File(const FileSource& source) {
    const MatValue set = select_dataset(
        read_mat(source,
                 "EEG ALLEEG nbchan pnts trials srate data chanlocs labels type X Y Z theta radius "
                 "chaninfo nosedir event latency duration"),
        source.options.variable);
    const Index n_channels = read_count_field(set, "nbchan");
    const Index length = read_count_field(set, "pnts");
    info.n_samples = length * read_count_field(set, "trials");
    info.sampling_rate = std::max(0.0, set.get_field("srate").get_scalar().value_or(0));
    const RecordingPtr stored = read_values(source, set.get_field("data"), n_channels, length);
    for (Index channel = 0; channel < n_channels; ++channel) {
      info.channels.push_back(read_channel(set, channel));
    }
    for (Index sample = length; sample < info.n_samples; sample += length)
      info.breaks.push_back(sample);
    read_events(set.get_field("event"));
    array_ = make_recording(
        info, [stored](Index first_sample, Rows<double> out) { stored->read(first_sample, out); });
  }

  [[nodiscard]] std::vector<Event> get_events() const override {
    return convert_to_seconds(events_);
  }

 private:
  RecordingPtr read_values(const FileSource& source, const MatValue& data, Index n_channels,
                           Index epoch_length) {
    if (data.numbers != nullptr) {
      check_data_size(data.size(), info.n_samples, n_channels, 1);
      const auto layout = ArrayLayout::interleaved(data.type, info.n_samples, n_channels);
      return make_stored_recording(*data.numbers, data.offset, layout);
    }
    if (data.text.empty())
      throw_input_error("not an EEGLAB set: the field data is missing or empty");
    const std::filesystem::path path = find_data_file(source.path, data.text);
    if (path.empty()) {
      // Early versions store the values in another variable of the same file, named by `data.text`.
      const MatValue variables = read_mat(source, "EEG ALLEEG data " + data.text);
      const MatValue& values = variables.get_field(data.text);
      if (values.numbers != nullptr) return read_values(source, values, n_channels, epoch_length);
      throw_input_error("data file not found: neither {} nor {}.fdt exists in the same directory",
                        quote_excerpt(data.text), source.path.stem().string());
    }
    const Bytes bytes = source.open(path);
    paths.push_back(path);
    // Early versions wrote a planar layout to a .dat file.
    const bool is_planar = get_extension(path) == ".dat";
    const Index granularity = epoch_length < info.n_samples ? epoch_length : 1;
    const Index complete_count =
        bytes.size() / (n_channels * Index{sizeof(float)}) / granularity * granularity;
    if (!is_planar && complete_count > 0 && complete_count < info.n_samples) {
      add_truncation_warning(info.n_samples, complete_count, "sample");
      info.n_samples = complete_count;
    }
    check_data_size(bytes.size(), info.n_samples, n_channels, sizeof(float));
    const auto make_layout = is_planar ? ArrayLayout::planar : ArrayLayout::interleaved;
    return make_stored_recording(bytes, 0,
                                 make_layout(ValueType::float32, info.n_samples, n_channels));
  }

  /// Latencies are 1-based, and a boundary lies halfway between two samples.
  void read_events(const MatValue& event_array) {
    for (Index index = 0; index < event_array.get_element_count(); ++index) {
      const auto latency = event_array.get_field("latency", index).get_scalar();
      const MatValue& type = event_array.get_field("type", index);
      if (!latency || *latency < 0 || *latency > info.n_samples) continue;
      const auto sample = static_cast<Index>(std::ceil(*latency)) - 1;
      if (type.text == "boundary" || type.get_scalar() == -99) {
        if (sample > 0) info.breaks.push_back(sample);
      } else {
        const double duration = event_array.get_field("duration", index).get_scalar().value_or(0);
        events_.push_back({*latency - 1, duration, "",
                           type.get_scalar() ? format_decimal(*type.get_scalar()) : type.text});
      }
    }
    std::ranges::sort(info.breaks);
    info.breaks.erase(std::unique(info.breaks.begin(), info.breaks.end()), info.breaks.end());
  }

  /// Times are in samples, because the caller may still override the sampling rate.
  std::vector<Event> events_;
};

std::unique_ptr<RecordingFile> open_eeglab_file(const FileSource& source) {
  return std::make_unique<File>(source);
}

}  // namespace
}  // namespace eeglab

Format make_eeglab_format() {
  return {.name = "EEGLAB",
          .extensions = {".set"},
          .open = eeglab::open_eeglab_file,
          .supports_partial_reads = true};
}

}  // namespace unmix
