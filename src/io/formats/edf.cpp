#include <cmath>
#include <format>
#include <span>

#include "core/buffer.h"
#include "io/channel_types.h"
#include "io/formats/edf_signal.h"
#include "io/text.h"
#include "recording/read_ahead.h"
#include "recording/wrappers.h"

namespace unmix {
namespace edf {
namespace {

// Bounds the memory that a small file can require by combining low-rate and high-rate signals.
constexpr Index kMaxResampledValues = Index{1} << 29;

using SignalReaders = std::vector<std::shared_ptr<const SignalReader>>;

class File final : public RecordingFile {
 public:
  explicit File(Bytes bytes) : bytes_(std::move(bytes)), header_(parse_header(bytes_)) {
    for (const Signal& signal : header_.signals) {
      info.channels.push_back({.name = signal.label,
                               .unit = signal.unit,
                               .rounding_step = std::abs(signal.scale.get_gain())});
      info.n_samples = std::max(info.n_samples, signal.length * header_.n_records);
    }
    infer_channel_types(info.channels, true);
    const Index max_record_length = info.n_samples / header_.n_records;
    declared_rate_ = max_record_length / header_.record_seconds;
    info.sampling_rate = header_.has_rate ? declared_rate_ : 0;
    notes = header_.notes;
    if (header_.declared_record_count > header_.n_records) {
      add_truncation_warning(header_.declared_record_count, header_.n_records, "data record");
    }
    if (header_.discontinuous && header_.has_rate) find_breaks(max_record_length);
  }

  [[nodiscard]] Index get_channel_length(Index channel) const override {
    return header_.signals[channel].length * header_.n_records;
  }

  [[nodiscard]] double get_zero_level(Index channel) const override {
    return header_.signals[channel].scale.get_offset();
  }

  [[nodiscard]] RecordingPtr get_recording(const std::vector<Index>& channels) const override {
    RecordingInfo selected_info{.source_name = info.source_name};
    for (const Index channel : channels) {
      selected_info.channels.emplace_back(info.channels[channel]).original_index = channel;
      selected_info.n_samples = std::max(selected_info.n_samples, get_channel_length(channel));
    }
    const Index samples_per_record = selected_info.n_samples / header_.n_records;
    const Index max_record_length = info.n_samples / header_.n_records;
    selected_info.sampling_rate =
        info.sampling_rate * (static_cast<double>(samples_per_record) / max_record_length);
    for (const Index sample : info.breaks)
      selected_info.breaks.push_back(sample * samples_per_record / max_record_length);

    SignalReaders readers;
    readers.reserve(channels.size());
    Index n_resampled = 0;
    for (const Index channel : channels) {
      const bool is_trigger = info.channels[channel].type == ChannelType::trigger;
      readers.push_back(std::make_shared<SignalReader>(bytes_, header_, header_.signals[channel],
                                                       is_trigger, selected_info.n_samples));
      if (get_channel_length(channel) != selected_info.n_samples)
        n_resampled += selected_info.n_samples;
    }
    if (n_resampled > kMaxResampledValues) {
      throw_input_error(
          "{}: resampling the lower-rate channels would produce {} values, and the limit is {}; "
          "choose channels of one rate",
          info.source_name, n_resampled, kMaxResampledValues);
    }
    const RecordingPtr selected_channels =
        make_recording(std::move(selected_info), make_read_function(readers, samples_per_record));
    return bytes_.large_file ? add_read_ahead(selected_channels) : selected_channels;
  }

  [[nodiscard]] std::vector<Event> get_events() const override {
    if (header_.annotations.empty()) return {};
    // Onsets are relative to the header's start time, and include gaps.
    std::vector<double> onsets(header_.discontinuous ? header_.n_records : 1);
    for (Index record = 0; record < std::ssize(onsets); ++record) {
      onsets[record] = read_record_onset(record).value_or(
          record > 0 ? onsets[record - 1] + header_.record_seconds : 0);
    }
    std::vector<Event> events;
    for (Index record = 0; record < header_.n_records; ++record) {
      for (const Signal& signal : header_.annotations)
        add_events(read_annotation_text(signal, record), events);
    }
    for (Event& event : events) {
      const auto next_onset = std::upper_bound(onsets.begin() + 1, onsets.end(), event.onset);
      event.onset += (next_onset - onsets.begin() - 1) * header_.record_seconds - next_onset[-1];
      // The caller may have overridden the sampling rate.
      if (!header_.has_rate || info.sampling_rate == declared_rate_) continue;
      event.onset *= declared_rate_ / info.sampling_rate;
      event.duration *= declared_rate_ / info.sampling_rate;
    }
    return events;
  }

  void rewrite(const ChannelUpdate& change, const Destination& destination) const override {
    edf::rewrite_edf_file(bytes_, header_, change, destination);
  }

 private:
  [[nodiscard]] ReadFunction make_read_function(const SignalReaders& readers,
                                                Index samples_per_record) const {
    // One read call on a large file costs as much as copying a few extra kilobytes.
    const bool loads_entire_records = header_.record_size <= 4096 * std::ssize(readers);
    return [=, file = bytes_, start = header_.size(), size = header_.record_size](
               Index first_sample, Rows<double> out) {
      std::string buffer;
      LoadedRecords loaded{.start = start + first_sample / samples_per_record * size};
      if (loads_entire_records) {
        const Index n_records =
            divide_up(first_sample % samples_per_record + out.n_columns, samples_per_record);
        loaded.bytes = file.read_range(loaded.start, n_records * size, buffer);
      }
      for (Index row = 0; row < out.n_rows; ++row) {
        readers[row]->read(first_sample, out.n_columns, out.row(row), loaded);
      }
    };
  }

  [[nodiscard]] std::string read_annotation_text(const Signal& signal, Index record) const {
    std::string buffer;
    return std::string(bytes_.read_range(header_.get_record_offset(record) + signal.start,
                                         signal.length * header_.width, buffer));
  }

  /// Reads the start time of `record` from its first annotation.
  [[nodiscard]] std::optional<double> read_record_onset(Index record) const {
    if (header_.annotations.empty()) return std::nullopt;
    const std::string text = read_annotation_text(header_.annotations.front(), record);
    const auto onset = to_number<double>(text.substr(0, text.find_first_of("\x14\x15")));
    return onset && std::isfinite(*onset) ? onset : std::nullopt;
  }

  /// A record without a timestamp is assumed to be contiguous with the previous one.
  void find_breaks(Index samples_per_record) {
    const double start = read_record_onset(0).value_or(0);
    double expected_onset = start;
    Index untimed_count = 0;
    segment_times = {0};
    for (Index record = 0; record < header_.n_records; ++record) {
      const std::optional<double> declared_onset = read_record_onset(record);
      untimed_count += declared_onset ? 0 : 1;
      const double onset = declared_onset.value_or(expected_onset);
      if (std::abs(onset - expected_onset) * info.sampling_rate > 0.5) {
        info.breaks.push_back(record * samples_per_record);
        segment_times.push_back(onset - start);
      }
      expected_onset = onset + header_.record_seconds;
    }
    if (untimed_count == 0) return;
    warnings.push_back(std::format(
        "The file is discontinuous (EDF+D), but has no timestamp for {}; no gap is assumed there.",
        format_count(untimed_count, "record")));
  }

  /// Each list is "+onset[\x15duration]\x14text\x14text\x14\0".
  static void add_events(std::string_view lists, std::vector<Event>& events) {
    for (const std::string_view list : split_string(trim_whitespace(lists), '\0')) {
      const std::vector<std::string_view> parts = split_string(list, '\x14');
      const std::vector<std::string_view> times = split_string(parts.front(), '\x15');
      const auto onset = to_number<double>(times.front());
      const double duration = times.size() > 1 ? to_number<double>(times[1]).value_or(0) : 0;
      if (!onset || !std::isfinite(*onset + duration)) continue;
      for (const std::string_view text : std::span(parts).subspan(1)) {
        if (!text.empty()) events.push_back({*onset, duration, "", replace_invalid_bytes(text)});
      }
    }
  }

  Bytes bytes_;
  Header header_;
  double declared_rate_ = 0;
};

std::unique_ptr<RecordingFile> open_edf_file(const FileSource& source) {
  return std::make_unique<File>(source.bytes);
}

template <int kWidth>
void write_with_width(const Content& content, const Destination& destination) {
  write_edf_file(content, kWidth, destination);
}

}  // namespace
}  // namespace edf

Format make_edf_format() {
  return {.name = "EDF",
          .extensions = {".edf", ".rec"},
          .signatures = {edf::kEdfVersion},
          .open = edf::open_edf_file,
          .write = edf::write_with_width<2>,
          .supports_events = true,
          .supports_partial_reads = true};
}

Format make_bdf_format() {
  return {.name = "BDF",
          .extensions = {".bdf"},
          .signatures = {edf::kBdfVersion},
          .open = edf::open_edf_file,
          .write = edf::write_with_width<3>,
          .supports_events = true,
          .supports_partial_reads = true};
}

}  // namespace unmix
