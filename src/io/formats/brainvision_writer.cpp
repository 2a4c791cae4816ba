#include <cmath>
#include <format>

#include "io/formats/brainvision.h"
#include "io/text.h"
#include "recording/wrappers.h"

namespace unmix::brainvision {
namespace {

std::filesystem::path get_companion_path(const Destination& destination, const char* extension) {
  return std::filesystem::path(destination.path).replace_extension(extension);
}

std::string get_companion_name(const Destination& destination, const char* extension) {
  return get_companion_path(destination, extension).filename().string();
}

/// Escapes commas and replaces line breaks, which a field must not contain.
std::string escape_field(std::string_view text) {
  std::string field;
  for (const char byte : text) {
    field += byte == ',' ? "\\1" : std::string(1, byte == '\n' || byte == '\r' ? ' ' : byte);
  }
  return field;
}

/// Readers interpret an empty unit as microvolts, and would scale trigger codes.
std::string choose_unit(const Channel& channel) {
  if (channel.type == ChannelType::trigger) return "n/a";
  return normalise_micro_prefix(channel.unit) == "uV" ? "\u00B5V" : channel.unit;
}

/// Markers require a type. Maps an untyped annotation from another format to the equivalent type.
Event assign_marker_type(Event event) {
  if (!event.type.empty()) return event;
  for (const std::string_view type : {"Stimulus", "Response", "Comment", "Bad Interval"}) {
    if (!event.text.starts_with(std::format("{}/", type))) continue;
    return {event.onset, event.duration, std::string(type), event.text.substr(type.size() + 1)};
  }
  event.type = event.is_bad() ? "Bad Interval" : "Comment";
  return event;
}

std::string format_header(const RecordingInfo& info, const Destination& destination) {
  std::string text = std::format(
      "Brain Vision Data Exchange Header File Version 1.0\n\n"
      "[Common Infos]\nCodepage=UTF-8\nDataFile={}\nMarkerFile={}\nDataFormat=BINARY\n"
      "DataOrientation=MULTIPLEXED\nNumberOfChannels={}\nDataPoints={}\nSamplingInterval={}\n\n"
      "[Binary Infos]\nBinaryFormat=IEEE_FLOAT_32\n\n[Channel Infos]\n",
      get_companion_name(destination, ".eeg"), get_companion_name(destination, ".vmrk"),
      info.channels.size(), info.n_samples, format_decimal(1e6 / info.sampling_rate));
  std::string coordinates;
  bool has_positions = false;
  Index number = 0;
  for (const Channel& channel : info.channels) {
    const std::string name = channel.name.empty() ? std::format("Ch{}", number) : channel.name;
    text += std::format("Ch{}={},,1,{}\n", ++number, escape_field(name),
                        escape_field(choose_unit(channel)));
    const auto [right, front, up] = channel.position.value_or(std::array{0.0, 0.0, 1.0});
    // On the left side, theta is negative and phi is measured from the left ear.
    const double side = right < 0 ? -1 : 1;
    const double degrees = 180 / std::acos(-1.0);
    coordinates += std::format("Ch{}={},{:.3f},{:.3f}\n", number, channel.position ? 1 : 0,
                               side * std::atan2(std::hypot(right, front), up) * degrees,
                               std::atan2(side * front, std::abs(right)) * degrees);
    has_positions |= channel.position.has_value();
  }
  return has_positions ? text + "\n[Coordinates]\n" + coordinates : text;
}

std::string format_markers(const Content& content, const Destination& destination) {
  const RecordingInfo& info = content.values->info();
  std::vector<Event> events = {{.type = "New Segment"}};
  for (const Index sample : info.breaks)
    events.push_back({sample / info.sampling_rate, 0, "New Segment"});
  std::ranges::transform(content.events, std::back_inserter(events), assign_marker_type);
  std::ranges::stable_sort(events, {}, &Event::onset);
  std::string text = std::format(
      "Brain Vision Data Exchange Marker File, Version 1.0\n\n"
      "[Common Infos]\nCodepage=UTF-8\nDataFile={}\n\n[Marker Infos]\n",
      get_companion_name(destination, ".eeg"));
  Index number = 0;
  for (const Event& event : events) {
    text +=
        std::format("Mk{}={},{},{:.0f},{:.0f},0\n", ++number, escape_field(event.type),
                    escape_field(event.text), std::max(0.0, event.onset * info.sampling_rate) + 1,
                    std::max(1.0, event.duration * info.sampling_rate));
  }
  return text;
}

}  // namespace

void rewrite_brainvision_file(const InputMetadata& metadata, const RecordingPtr& values,
                              const Destination& destination) {
  std::vector<double> gains = metadata.resolutions;
  for (double& gain : gains) gain = 1 / gain;
  const RecordingPtr stored = apply_channel_gains(values, gains);
  Encoding encoding = metadata.encoding;
  if (!encoding.is_float && !fits_integers(*stored, encoding.width, destination.execution)) {
    if (encoding.width > 2)
      throw_input_error("the new values do not fit 32-bit integers; write .npy instead");
    encoding = {.width = 4, .planar = encoding.planar};
    destination.notes.push_back(
        std::format("{} is written as floats, because 16-bit integers would clip the new values.",
                    destination.path.string()));
  }
  std::map<std::string, std::string> changes = {
      {"common infos/datafile", get_companion_name(destination, ".eeg")},
      {"common infos/markerfile", get_companion_name(destination, ".vmrk")},
      {"binary infos/usebigendianorder", "NO"},
      {"binary infos/binaryformat",
       encoding.is_float ? "IEEE_FLOAT_32" : std::format("INT_{}", 8 * encoding.width)}};
  const Index value_count = values->n_samples() * values->n_channels();
  if (to_number<Index>(metadata.header.get_value("common infos", "datapoints")) != value_count) {
    changes["common infos/datapoints"] = std::to_string(values->n_samples());
  }
  destination.outputs.write(destination.path, metadata.header.replace_values(changes));
  if (!metadata.markers.empty()) {
    destination.outputs.write(get_companion_path(destination, ".vmrk"),
                              metadata.markers.replace_values(changes));
  }
  write_values(destination.outputs.create(get_companion_path(destination, ".eeg")), *stored,
               encoding, destination.execution);
}

void write_brainvision_file(const Content& content, const Destination& destination) {
  const RecordingInfo& info = content.values->info();
  destination.outputs.write(destination.path, format_header(info, destination));
  destination.outputs.write(get_companion_path(destination, ".vmrk"),
                            format_markers(content, destination));
  write_values(destination.outputs.create(get_companion_path(destination, ".eeg")), *content.values,
               {.width = 4}, destination.execution);
}

}  // namespace unmix::brainvision
