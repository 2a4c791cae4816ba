#include "io/formats/edf_header.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <numeric>

#include "io/text.h"

namespace unmix::edf {
namespace {

template <class T>
T parse_header_number(std::string_view text, std::string_view field_name) {
  // Some recorders write a locale-dependent decimal comma.
  std::string pointed(text.substr(0, text.find('\0')));
  std::ranges::replace(pointed, ',', '.');
  const auto value = to_number<double>(pointed);
  if (!value || !std::isfinite(*value) ||
      (std::integral<T> && (std::abs(*value) > 1e8 || *value != std::floor(*value)))) {
    throw_input_error("invalid header: {} is {}, which is not a valid number", field_name,
                      quote_excerpt(trim_whitespace(text)));
  }
  return static_cast<T>(*value);
}

/// The specification requires ASCII, but recorders write "µV" in Latin-1.
std::string decode_header_text(std::string_view text) {
  return *decode_text(trim_whitespace(text), "ISO-8859-1");
}

void add_signal(std::string_view file, Index index, Index n_signals, Header& header) {
  const auto get_field = [&](Field field_id) {
    const Range byte_range = get_field_range(field_id, index, n_signals);
    return file.substr(byte_range.begin, byte_range.size());
  };
  Signal signal{.index = index,
                .label = decode_header_text(get_field(Field::label)),
                .unit = decode_header_text(get_field(Field::unit)),
                .start = header.record_size};
  const auto describe_field = [&](std::string_view field_name) {
    return std::format("the {} of signal {}", field_name, quote_excerpt(signal.label));
  };
  signal.length = parse_header_number<Index>(get_field(Field::length),
                                             describe_field("sample count per record"));
  const bool is_annotation_signal =
      signal.label == "EDF Annotations" || signal.label == "BDF Annotations";
  if (signal.length < (is_annotation_signal ? 0 : 1))
    throw_input_error("invalid header: {} is {}, which is too small",
                      describe_field("sample count per record"), signal.length);
  header.record_size += signal.length * header.width;
  if (is_annotation_signal) return header.annotations.push_back(std::move(signal));
  signal.scale = {
      parse_header_number<double>(get_field(Field::physical_min),
                                  describe_field("physical minimum")),
      parse_header_number<double>(get_field(Field::physical_max),
                                  describe_field("physical maximum")),
      parse_header_number<double>(get_field(Field::digital_min), describe_field("digital minimum")),
      parse_header_number<double>(get_field(Field::digital_max),
                                  describe_field("digital maximum"))};
  if (!std::isnormal(signal.scale.get_gain()) || !std::isfinite(signal.scale.get_offset())) {
    header.notes.push_back(
        std::format("In the header, {} is empty, so its stored integers are used without scaling.",
                    describe_field("range")));
    signal.scale = {};
  }
  header.signals.push_back(std::move(signal));
}

void count_records(std::string_view file, Index file_size, Header& header) {
  const auto declared_count =
      parse_header_number<Index>(file.substr(236, 8), "the number of records");
  header.n_records = (file_size - header.size()) / header.record_size;
  const bool has_partial_record = header.get_record_offset(header.n_records) < file_size;
  header.declared_record_count =
      declared_count == -1 ? header.n_records + (has_partial_record ? 1 : 0) : declared_count;
  if (header.n_records == 0)
    throw_input_error("truncated or empty file: it contains no complete data record");
  // A recorder writes -1 until it closes the file.
  if (declared_count != -1 && declared_count < header.n_records) {
    header.notes.push_back(std::format("The header declares {}; all {} in the file are read.",
                                       format_count(declared_count, "record"), header.n_records));
  }
}

}  // namespace

Range get_field_range(Field field, Index signal, Index n_signals) {
  constexpr std::array<Index, 9> kWidths = {16, 80, 8, 8, 8, 8, 8, 80, 8};
  const auto* const width = kWidths.begin() + static_cast<int>(field);
  const Index begin =
      kHeaderBlockSize + n_signals * std::reduce(kWidths.begin(), width) + signal * *width;
  return {begin, begin + *width};
}

Header parse_header(const Bytes& bytes) {
  constexpr Index kMaxSignals = 9999;
  std::string buffer;
  const std::string_view file = bytes.read_range(0, kHeaderBlockSize * (kMaxSignals + 1), buffer);
  const bool is_bdf = file.starts_with(kBdfVersion.front());
  if (!is_bdf && trim_whitespace(file.substr(0, 8)) != "0") {
    throw_input_error("not an EDF or BDF file: the version field is invalid");
  }
  if (std::ssize(file) < kHeaderBlockSize)
    throw_input_error("truncated file: the header is incomplete");
  const auto n_signals = parse_header_number<Index>(file.substr(252, 4), "the number of signals");
  if (n_signals < 1)
    throw_input_error("invalid header: the number of signals must be at least 1, got {}",
                      n_signals);
  if (std::ssize(file) < kHeaderBlockSize * (n_signals + 1)) {
    throw_input_error("truncated file: the header is incomplete for the declared {}",
                      format_count(n_signals, "signal"));
  }
  Header header{.width = is_bdf ? 3 : 2, .discontinuous = file.substr(193, 4) == "DF+D"};
  for (Index index = 0; index < n_signals; ++index) add_signal(file, index, n_signals, header);
  if (header.signals.empty())
    throw_input_error("the file contains only annotations; expected at least one signal");
  if (const auto size = parse_header_number<Index>(file.substr(184, 8), "the header size");
      size != header.size()) {
    throw_input_error(
        "invalid header: the declared header size is {} bytes, but the size for {} is {}", size,
        format_count(n_signals, "signal"), header.size());
  }
  header.record_seconds = parse_header_number<double>(file.substr(244, 8), "the record duration");
  header.has_rate = header.record_seconds != 0;
  if (!header.has_rate) header.record_seconds = 1;
  if (header.record_seconds < 1e-9 || header.record_seconds > 1e9) {
    throw_input_error(
        "invalid header: the record duration must be between 1e-9 and 1e9 s, got {} s",
        header.record_seconds);
  }
  count_records(file, bytes.size(), header);
  return header;
}

}  // namespace unmix::edf
