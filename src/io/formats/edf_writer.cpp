#include <cmath>
#include <format>

#include "io/formats/edf_scaling.h"
#include "io/stored_array.h"
#include "io/text.h"
#include "recording/read_block.h"
#include "recording/wrappers.h"

namespace unmix::edf {
namespace {

template <int kWidth>
void encode_values(const double* values, Index count, const Scale& scale, char* bytes) {
  const double offset = scale.get_offset();
  const double inverse_gain = 1 / scale.get_gain();
  for (Index index = 0; index < count; ++index) {
    store_integer(bytes + index * kWidth, kWidth,
                  std::lrint((values[index] - offset) * inverse_gain));
  }
}

/// `append_record` appends a record's bytes, in which the values of `signals` are then replaced.
void write_records(OutputFile& file, const Header& header, const std::vector<Signal>& signals,
                   const RecordingPtr& values, const Execution& execution,
                   const std::function<void(Index, std::string&)>& append_record) {
  const Chunks blocks(header.n_records,
                      compute_block_length(header.record_size / header.width / 8) / 8);
  const auto encode_function = header.width == 2 ? encode_values<2> : encode_values<3>;
  file.reserve(header.n_records * header.record_size);
  write_blocks(file, blocks.size(), execution, [&](Index index, std::string& bytes) {
    const Range records = blocks[index];
    for (Index record = records.begin; record < records.end; ++record) append_record(record, bytes);
    if (signals.empty()) return;
    const Index length = signals.front().length;
    const ReadBlock block(*values, {records.begin * length, records.end * length});
    for (Index record = 0; record < records.size(); ++record) {
      for (Index row = 0; row < std::ssize(signals); ++row) {
        encode_function(block.rows().row(row) + record * length, length, signals[row].scale,
                        &bytes[record * header.record_size + signals[row].start]);
      }
    }
  });
}

struct RecordShape {
  Index length = 1;
  std::string seconds{};
};

/// Returns the longest record of at most 1 s whose length divides `info.n_samples` and whose
/// duration fits the header field exactly. Falls back to the record with the smallest duration
/// error.
RecordShape choose_record_shape(const RecordingInfo& info) {
  constexpr double kExactError = 1e-9;
  constexpr Index kMaxRecords = 99'999'999;
  const double rate = info.sampling_rate;
  RecordShape best;
  double min_error = 1e-5;
  for (auto length = static_cast<Index>(std::clamp<double>(rate, 1, 1e6)); length > 0; --length) {
    if (info.n_samples == 0 || divide_up(info.n_samples, length) > kMaxRecords) break;
    std::string seconds = std::format("{:.7f}", length / rate).substr(0, kNumberWidth);
    const double error = std::abs(to_number<double>(seconds).value_or(0) * rate / length - 1);
    if (error < kExactError && info.n_samples % length == 0) return {length, seconds};
    if (error + kExactError < min_error) {
      best = {length, seconds};
      min_error = error;
    }
  }
  if (best.seconds.empty()) {
    throw_input_error("an EDF file can't store {} at {:g} Hz; write .vhdr instead",
                      format_count(info.n_samples, "sample"), rate);
  }
  return best;
}

/// Pads the last record by repeating the last sample, and annotates the padding as MNE does.
Content pad_last_record(Content content, Index record_length, const Destination& destination) {
  RecordingInfo info = content.values->info();
  const Index sample_count = info.n_samples;
  const Index padding_count = round_up(sample_count, record_length) - sample_count;
  if (padding_count == 0) return content;
  const double rate = info.sampling_rate;
  content.events.push_back({sample_count / rate, padding_count / rate, "", "BAD_ACQ_SKIP"});
  destination.notes.push_back(
      std::format("{} requires complete records, so it is padded with {}, repeating the last "
                  "sample and marked as BAD_ACQ_SKIP. A .vhdr file needs no padding.",
                  destination.path.string(), format_count(padding_count, "sample")));
  info.n_samples += padding_count;
  const auto read_padded = [values = content.values, sample_count](Index first_sample,
                                                                   Rows<double> out) {
    const Index start = std::min(first_sample, sample_count - 1);
    const Index count = std::min(out.n_columns, sample_count - start);
    values->read(start, out.slice_columns(0, count));
    for (Index row = 0; row < out.n_rows; ++row) {
      std::fill(out.row(row) + count, out.row(row) + out.n_columns, out.row(row)[count - 1]);
    }
  };
  content.values =
      make_recording(std::move(info), read_padded, make_locate_function(content.values));
  return content;
}

/// Returns the annotations of each record: its timestamp, then the events and breaks within it.
std::vector<std::string> annotate_records(const Content& content, const Header& header) {
  std::vector<std::string> texts(header.n_records);
  for (Index record = 0; record < header.n_records; ++record) {
    texts[record] = std::format("+{:.6f}\x14\x14{}", record * header.record_seconds, '\0');
  }
  std::vector<Event> events = content.events;
  const RecordingInfo& info = content.values->info();
  for (const Index sample : info.breaks)
    events.push_back({sample / info.sampling_rate, 0, "", "boundary"});
  for (const Event& event : events) {
    std::string text = event.get_description();
    std::erase_if(text, [](unsigned char byte) { return byte < ' '; });
    const double record = std::clamp(event.onset / header.record_seconds, 0.0, texts.size() - 1.0);
    texts[static_cast<Index>(record)] +=
        std::format("{:+.6f}\x15{:.6f}\x14{}\x14{}", event.onset, event.duration, text, '\0');
  }
  return texts;
}

/// The specification allows only printable ASCII.
std::string to_ascii(std::string text) {
  std::erase_if(text, [](char byte) { return (byte & 0xC0) == 0x80; });
  std::ranges::replace_if(
      text, [](unsigned char byte) { return byte < ' ' || byte > '~'; }, '_');
  return text;
}

void add_label_note(const std::vector<Channel>& channels, const Destination& destination) {
  const auto label_width = static_cast<std::size_t>(get_field_range(Field::label, 0, 1).size());
  std::vector<std::string> changed;
  for (const Channel& channel : channels) {
    if (to_ascii(channel.name).substr(0, label_width) == channel.name) continue;
    changed.push_back(quote_excerpt(channel.name));
  }
  if (changed.empty()) return;
  destination.notes.push_back(
      std::format("{} limits labels to {} ASCII characters, which changes {}.",
                  destination.path.string(), label_width, format_list(changed)));
}

}  // namespace

void rewrite_edf_file(const Bytes& file, const Header& header, const ChannelUpdate& change,
                      const Destination& destination) {
  std::string start;
  std::string head(file.read_range(0, header.size(), start));
  std::vector<Signal> signals;
  std::vector<std::string> widened;
  const auto extents =
      change.values ? compute_finite_extents(*change.values, destination) : std::vector<Extent>{};
  for (const Extent& extent : extents) {
    Signal& signal = signals.emplace_back(header.signals[change.channels[signals.size()]]);
    if (signal.length * header.n_records != change.values->n_samples()) {
      throw_input_error(
          "the sampling rate of channel {} differs from that of its new values; write .vhdr or "
          ".npy",
          quote_excerpt(signal.label));
    }
    if (fits_signal_range(file, header, signal, extent)) continue;
    signal.scale = set_scale(head, signal.index, header.get_signal_count(), header.width, extent);
    widened.push_back(quote_excerpt(signal.label));
  }
  if (!widened.empty()) {
    check_resolution(*change.values, signals, header.width, destination);
    destination.notes.push_back(
        std::format("{}: the range in the header was changed for {}, so that no value is clipped.",
                    destination.path.string(), format_list(widened)));
  }
  // The incomplete record of a truncated file can't be cleaned.
  const bool is_truncated = header.declared_record_count > header.n_records;
  if (is_truncated) head.replace(236, kNumberWidth, std::format("{:<8}", header.n_records));
  OutputFile& out = destination.outputs.create(destination.path);
  out.write(head);
  write_records(out, header, signals, change.values, destination.execution,
                [&](Index record, std::string& bytes) {
                  std::string buffer;
                  bytes +=
                      file.read_range(header.get_record_offset(record), header.record_size, buffer);
                });
  std::string end;
  if (!is_truncated)
    out.write(file.read_range(header.get_record_offset(header.n_records), file.size(), end));
}

void write_edf_file(const Content& unpadded, int width, const Destination& destination) {
  const auto [length, seconds] = choose_record_shape(unpadded.values->info());
  const Content content = pad_last_record(unpadded, length, destination);
  const RecordingInfo& info = content.values->info();
  const Index n_signals = std::ssize(info.channels) + 1;
  if (n_signals > 9999) throw_input_error("an EDF or BDF file supports at most 9998 channels");
  Header header{.width = width,
                .n_records = info.n_samples / length,
                .record_seconds = *to_number<double>(seconds)};
  const std::vector<std::string> texts = annotate_records(content, header);
  const Index text_length = std::ssize(std::ranges::max(texts, {}, &std::string::size)) / width + 1;
  header.record_size = ((n_signals - 1) * length + text_length) * width;

  const std::string_view name = width == 2 ? "EDF" : "BDF";
  std::string header_bytes = std::format("{}{:80}{:80}01.01.8500.00.00{:<8}{}{:41}{:<8}{:8}{:<4}",
                                         width == 2 ? kEdfVersion : kBdfVersion, "X X X X",
                                         "Startdate X X X X", kHeaderBlockSize * (n_signals + 1),
                                         name, "+C", header.n_records, seconds, n_signals);
  header_bytes.resize(kHeaderBlockSize * (n_signals + 1), ' ');
  const auto add_signal = [&](Index index, const Channel& channel, Extent extent, Index count) {
    set_field(header_bytes, Field::label, index, n_signals,
              channel.name.empty() ? std::format("Ch{}", index) : to_ascii(channel.name));
    set_field(header_bytes, Field::unit, index, n_signals,
              to_ascii(normalise_micro_prefix(channel.unit)));
    set_field(header_bytes, Field::length, index, n_signals, std::to_string(count));
    // Codes and counts must remain integers. Readers do not scale a BDF trigger channel, so the
    // stored integers equal the values where possible.
    const double max_integer = (Index{1} << (8 * width - 1)) - 1;
    if (!is_signal(channel) && extent.high - extent.low <= 2 * max_integer + 1) {
      if (extent.low >= -max_integer - 1 && extent.high <= max_integer)
        extent.low = -max_integer - 1;
      extent.high = extent.low + 2 * max_integer + 1;
    }
    return set_scale(header_bytes, index, n_signals, width, extent);
  };
  for (const Extent& extent : compute_finite_extents(*content.values, destination)) {
    const Index index = std::ssize(header.signals);
    header.signals.push_back({.scale = add_signal(index, info.channels[index], extent, length),
                              .length = length,
                              .start = index * length * width});
  }
  check_resolution(*content.values, header.signals, width, destination);
  add_label_note(info.channels, destination);
  add_signal(n_signals - 1, {.name = std::format("{} Annotations", name)}, {-1, 1, 0}, text_length);

  OutputFile& out = destination.outputs.create(destination.path);
  out.write(header_bytes);
  write_records(
      out, header, header.signals, content.values, destination.execution,
      [&](Index record, std::string& bytes) {
        bytes.append(header.record_size - text_length * width, '\0');
        bytes.append(texts[record]).append(text_length * width - texts[record].size(), '\0');
      });
  destination.notes.push_back(
      std::format("{} quantizes each channel to {} bits over that channel's range.",
                  destination.path.string(), 8 * width));
}

}  // namespace unmix::edf
