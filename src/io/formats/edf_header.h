// The header of EDF, EDF+ (edfplus.info/specs) and BDF, BioSemi's 24-bit variant.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/recording_file.h"

namespace unmix::edf {

inline constexpr Index kHeaderBlockSize = 256;
inline constexpr std::string_view kEdfVersion = "0       ";
inline constexpr std::string_view kBdfVersion = "\377BIOSEMI";

/// The per-signal header fields, in file order.
enum class Field : std::uint8_t {
  label,
  transducer,
  unit,
  physical_min,
  physical_max,
  digital_min,
  digital_max,
  prefiltering,
  length,
};

/// Returns the byte range of `field` for `signal` within the header.
Range get_field_range(Field field, Index signal, Index n_signals);

/// The linear mapping from stored integers to physical values.
struct Scale {
  double physical_min = 0;
  double physical_max = 1;
  double digital_min = 0;
  double digital_max = 1;

  [[nodiscard]] double get_gain() const {
    return (physical_max - physical_min) / (digital_max - digital_min);
  }
  [[nodiscard]] double get_offset() const { return physical_min - digital_min * get_gain(); }
};

struct Signal {
  /// Index among all signals of the header, including annotation signals.
  Index index = 0;
  std::string label{};
  std::string unit{};
  Scale scale{};
  /// Samples per record.
  Index length = 0;
  /// Byte offset within a record.
  Index start = 0;
};

struct Header {
  /// Bytes per value: 2 or 3.
  int width = 2;
  bool discontinuous = false;
  Index n_records = 0;
  /// Greater than `n_records` if the file is truncated.
  Index declared_record_count = 0;
  double record_seconds = 0;
  /// False if the header declares a record duration of 0. `record_seconds` is then 1.
  bool has_rate = true;
  Index record_size = 0;
  std::vector<Signal> signals{};
  std::vector<Signal> annotations{};
  std::vector<std::string> notes{};

  [[nodiscard]] Index get_signal_count() const {
    return std::ssize(signals) + std::ssize(annotations);
  }
  [[nodiscard]] Index size() const { return kHeaderBlockSize * (get_signal_count() + 1); }
  [[nodiscard]] Index get_record_offset(Index record) const {
    return size() + record * record_size;
  }
};

/// Parses the header. `bytes` is the entire file.
Header parse_header(const Bytes& bytes);

/// Writes a copy of `file` with new values in some signals. Apart from the values, only the ranges
/// of those signals may change.
void rewrite_edf_file(const Bytes& file, const Header& header, const ChannelUpdate& change,
                      const Destination& destination);

/// Writes a new EDF+ (`width` 2) or BDF+ (`width` 3) file.
void write_edf_file(const Content& unpadded, int width, const Destination& destination);

}  // namespace unmix::edf
