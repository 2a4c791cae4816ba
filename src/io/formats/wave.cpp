#include "io/formats/wave.h"

#include <cmath>
#include <format>

#include "io/recording_file.h"
#include "io/stored_array.h"
#include "recording/wrappers.h"

namespace unmix {
namespace {

constexpr std::uint64_t kFormatTagPcm = 1;
constexpr std::uint64_t kFormatTagFloat = 3;
constexpr std::uint64_t kFormatTagExtensible = 0xFFFE;

void read_wave_format(std::string_view chunk, WaveHeader& wave) {
  const auto read_field = [&](int offset, int width) {
    return load_unsigned(chunk, offset, width, wave.big_endian);
  };
  const std::uint64_t tag =
      read_field(0, 2) == kFormatTagExtensible ? read_field(24, 2) : read_field(0, 2);
  wave.is_integer = tag == kFormatTagPcm;
  wave.is_float = tag == kFormatTagFloat;
  wave.n_channels = read_field(2, 2);
  wave.sampling_rate = read_field(4, 4);
  check_channel_count(wave.n_channels);
  wave.width = read_field(12, 2) / wave.n_channels;
  const auto bits =
      static_cast<int>(read_field(read_field(0, 2) == kFormatTagExtensible ? 18 : 14, 2));
  wave.valid_bits = bits > 0 ? std::min(bits, 8 * wave.width) : 8 * wave.width;
}

}  // namespace

std::optional<WaveHeader> parse_wave_header(const Bytes& file) {
  const std::string signature = file.read_string(0, 4);
  if (signature != "RIFF" && signature != "RIFX" && signature != "RF64") return std::nullopt;
  WaveHeader wave{.big_endian = signature == "RIFX"};
  std::optional<std::uint64_t> long_size;
  for (Index offset = 12; offset + 8 <= file.size();) {
    // The 8-byte chunk header, plus the 40-byte body of an extensible format chunk.
    const std::string chunk = file.read_string(offset, 8 + 40);
    const std::string_view name = std::string_view(chunk).substr(0, 4);
    const std::string_view body = std::string_view(chunk).substr(8);
    std::uint64_t size = load_unsigned(chunk, 4, 4, wave.big_endian);
    const std::uint64_t remaining_size = file.size() - (offset + 8);
    if (name != "data" && size > remaining_size) break;
    if (name == "ds64") long_size = load_unsigned(body, 8, 8);
    if (name == "fmt ") read_wave_format(body.substr(0, size), wave);
    if (name == "data" && wave.n_channels > 0) {
      // A program that writes to a pipe can't seek back to set the size, and writes a placeholder
      // just below 2^31 or 2^32.
      const bool is_near_limit = (size & 0x7FFFFFFF) >= 0x7FFF0000 || size == 0x80000000;
      if (size == 0 || size == 0xFFFFFFFF || (is_near_limit && size > remaining_size)) {
        size = long_size.value_or(remaining_size);
      }
      if (size > remaining_size) {
        wave.declared_size = static_cast<Index>(std::min<std::uint64_t>(size, INT64_MAX));
        size = remaining_size;
      }
      size -= size % std::max<Index>(1, wave.n_channels * wave.width);
      wave.data = {offset + 8, offset + 8 + static_cast<Index>(size)};
      return wave;
    }
    offset += 8 + size + size % 2;
  }
  throw_input_error("truncated or invalid WAV file: no format chunk followed by a data chunk");
}

bool is_plain_wave(const WaveHeader& wave) {
  return !wave.big_endian &&
         (wave.is_float ? wave.width == 4 || wave.width == 8
                        : wave.is_integer && wave.width >= 2 && wave.width <= 8);
}

std::optional<std::string> make_float_wave_header(const RecordingInfo& info) {
  constexpr Index kHeaderSize = 58;
  const Index sample_size = 4 * std::ssize(info.channels);
  const Index size = info.n_samples * sample_size;
  const double rate = std::round(info.sampling_rate);
  if (rate < 1 || sample_size > UINT16_MAX ||
      std::max<double>(kHeaderSize + size, rate * sample_size) > UINT32_MAX) {
    return std::nullopt;
  }
  const auto encode_integer = [](int width, Index value) {
    std::string text(width, '\0');
    store_integer(text.data(), width, value);
    return text;
  };
  const std::string format =
      encode_integer(2, kFormatTagFloat) + encode_integer(2, sample_size / 4) +
      encode_integer(4, rate) + encode_integer(4, rate * sample_size) +
      encode_integer(2, sample_size) + encode_integer(2, 32) + encode_integer(2, 0);
  return std::format("RIFF{}WAVEfmt {}{}fact{}{}data{}", encode_integer(4, kHeaderSize - 8 + size),
                     encode_integer(4, std::ssize(format)), format, encode_integer(4, 4),
                     encode_integer(4, info.n_samples), encode_integer(4, size));
}

RecordingPtr make_wave_recording(const WaveHeader& wave, const Bytes& file) {
  const Index sample_size = wave.n_channels * wave.width;
  const double step = wave.is_float ? 0 : std::ldexp(1.0, 1 - 8 * wave.width);
  const Channel channel{.type = ChannelType::audio,
                        .rounding_step = wave.is_float ? 0 : std::ldexp(1.0, 1 - wave.valid_bits)};
  const RecordingInfo info{.channels = std::vector(wave.n_channels, channel),
                           .n_samples = wave.data.size() / sample_size,
                           .sampling_rate = wave.sampling_rate};
  const Index start = wave.data.begin;
  const auto make_array_recording = [&](ValueType type) {
    const auto layout = ArrayLayout::interleaved(type, info.n_samples, wave.n_channels);
    return apply_channel_gains(make_stored_recording(file, start, layout, info),
                               std::vector(wave.n_channels, wave.is_float ? 1 : step));
  };
  if (wave.is_float)
    return make_array_recording(wave.width == 4 ? ValueType::float32 : ValueType::float64);
  if (wave.width == 2) return make_array_recording(ValueType::int16);
  if (wave.width == 4) return make_array_recording(ValueType::int32);
  return make_recording(info, [=](Index first_sample, Rows<double> out) {
    std::string buffer;
    const char* bytes =
        file.read_range(start + first_sample * sample_size, out.n_columns * sample_size, buffer)
            .data();
    for (Index sample = 0; sample < out.n_columns; ++sample) {
      for (Index row = 0; row < out.n_rows; ++row, bytes += wave.width) {
        out.row(row)[sample] =
            step * (wave.width == 3 ? load_integer(bytes, 3) : load_integer(bytes, wave.width));
      }
    }
  });
}

}  // namespace unmix
