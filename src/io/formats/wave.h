// A WAV chunk parser. libsndfile does not expose the chunks, which are needed to detect truncation,
// to preserve other chunks in a copy, and to read integers wider than 32 bits. Uncompressed WAV
// files therefore also work in a build without libsndfile.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "io/bytes.h"
#include "unmix/recording.h"

namespace unmix {

struct WaveHeader {
  bool is_integer = false;
  bool is_float = false;
  bool big_endian = false;
  Index n_channels = 0;
  double sampling_rate = 0;
  /// Bytes per value.
  int width = 0;
  /// The number of significant high bits in an integer value.
  int valid_bits = 0;
  /// The size that the data chunk declares, if the file ends before that; else 0.
  Index declared_size = 0;
  /// The byte range of the complete samples in the data chunk.
  Range data{};
};

/// Returns `std::nullopt` if `file` is not a RIFF, RIFX or RF64 file.
std::optional<WaveHeader> parse_wave_header(const Bytes& file);

/// Reads floats, or little-endian integers of 2 to 8 bytes scaled to [-1, 1).
RecordingPtr make_wave_recording(const WaveHeader& wave, const Bytes& file);

/// Returns whether `make_wave_recording` supports the encoding of `wave`.
bool is_plain_wave(const WaveHeader& wave);

/// Returns the header of a 32-bit float WAV file, or `std::nullopt` if `info` does not fit its
/// fields.
std::optional<std::string> make_float_wave_header(const RecordingInfo& info);

}  // namespace unmix
