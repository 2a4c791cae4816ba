// Reading and writing numeric arrays in binary files.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

#include "io/bytes.h"
#include "unmix/outputs.h"
#include "unmix/recording.h"

namespace unmix {

static_assert(std::endian::native == std::endian::little, "The readers and writers assume it.");

/// A signed little-endian integer of `width` bytes, 1 to 8.
inline std::int64_t load_integer(const char* bytes, int width) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes, width);
  const int unused = 64 - 8 * width;
  return static_cast<std::int64_t>(bits << unused) >> unused;
}

inline void store_integer(char* bytes, int width, std::int64_t value) {
  std::memcpy(bytes, &value, width);
}

/// An unsigned integer in either byte order. Bytes past the end count as 0.
inline std::uint64_t load_unsigned(std::string_view bytes, std::size_t offset, int width,
                                   bool big_endian = false) {
  char copy[8] = {};
  if (offset < bytes.size()) bytes.copy(copy, width, offset);
  if (big_endian) std::reverse(copy, copy + width);
  return std::bit_cast<std::uint64_t>(copy);
}

/// Throws `InputError` if the shape requires more than `n_bytes`. The check does not overflow.
void check_data_size(Index n_bytes, Index n_samples, Index n_channels, Index value_size);

/// Converts stored values of `value_size` bytes to the layout's value type, if the two differ.
struct Decoder {
  Index value_size = 0;
  std::function<Bytes(std::string_view)> decode{};
};

/// A recording of the contiguous array, interleaved or planar, at byte `offset` of `file`.
RecordingPtr make_stored_recording(const Bytes& file, Index offset, const ArrayLayout& layout,
                                   RecordingInfo info = {}, const Decoder& decoder = {});

/// Returns a copy with the byte order of each value reversed.
Bytes swap_byte_order(std::string_view bytes, Index value_size);

/// Little-endian floats of 4 or 8 bytes, or signed integers of 2 to 4.
struct Encoding {
  bool is_float = true;
  int width = 8;
  /// Channel-major order instead of interleaved.
  bool planar = false;
};

/// Whether every value, once rounded, is a signed integer of `width` bytes.
bool fits_integers(const Recording& recording, int width, const Execution& execution);

/// Receives `bytes` at byte `offset` of one channel's data. Called from several threads.
using ChunkCallback = std::function<void(Index channel, Index offset, std::string_view bytes)>;

/// Reads `recording` once, and passes each channel's encoded values to `on_chunk` in chunks.
void encode_channels(const Recording& recording, Encoding encoding, const Execution& execution,
                     const ChunkCallback& on_chunk);

/// Integers are rounded, and must fit in `encoding.width` bytes. Planar data is written from offset
/// 0 of `file`.
void write_values(OutputFile& file, const Recording& recording, Encoding encoding,
                  const Execution& execution);

}  // namespace unmix
