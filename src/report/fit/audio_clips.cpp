#include "report/fit/audio_clips.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "measures/signals.h"

namespace unmix::report {
namespace {

/// Total over all clips, which limits their encoded size to 7 MB.
constexpr Index kMaxClipSamples = 2'500'000;
constexpr double kMaxClipSeconds = 20;

std::string encode_little_endian(std::int64_t value, int n_bytes) {
  std::string bytes(n_bytes, '\0');
  for (int i = 0; i < n_bytes; ++i) bytes[i] = static_cast<char>(value >> (8 * i));
  return bytes;
}

std::string encode_wav(std::span<const double> values, std::int64_t rate) {
  double peak = 0;
  for (const double value : values)
    peak = std::max(peak, std::isfinite(value) ? std::abs(value) : 0);
  const std::int64_t n_bytes = 2 * std::ssize(values);
  const std::string pcm_mono = encode_little_endian(1, 2) + encode_little_endian(1, 2);
  std::string file = "RIFF" + encode_little_endian(36 + n_bytes, 4) + "WAVEfmt " +
                     encode_little_endian(16, 4) + pcm_mono + encode_little_endian(rate, 4) +
                     encode_little_endian(2 * rate, 4) + encode_little_endian(2, 2) +
                     encode_little_endian(16, 2) + "data" + encode_little_endian(n_bytes, 4);
  for (const double value : values) {
    const double level = 30000 * value / peak;
    file += encode_little_endian(std::isfinite(level) ? std::lrint(level) : 0, 2);
  }
  return file;
}

std::string encode_base64(std::string_view bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t first = 0; first < bytes.size(); first += 3) {
    const std::string_view group = bytes.substr(first, 3);
    std::uint32_t bits = 0;
    for (std::size_t i = 0; i < group.size(); ++i) {
      bits |= static_cast<std::uint8_t>(group[i]) << (16 - 8 * i);
    }
    for (std::size_t i = 0; i < 4; ++i) {
      text += i <= group.size() ? kDigits[(bits >> (18 - 6 * i)) & 63] : '=';
    }
  }
  return text;
}

}  // namespace

Clips make_audio_clips(const Recording& recording) {
  const double rate = recording.info().sampling_rate;
  const Index length = std::min({recording.n_samples(), kMaxClipSamples / recording.n_channels(),
                                 static_cast<Index>(std::ceil(kMaxClipSeconds * rate))});
  const Index first = (recording.n_samples() - length) / 2;
  Matrix signals(recording.n_channels(), length);
  recording.read(first, view_rows(signals));
  Clips clips{.samples = {first, first + length}};
  for (Index channel = 0; channel < signals.rows(); ++channel) {
    clips.urls.push_back(
        "data:audio/wav;base64," +
        encode_base64(encode_wav(get_signal(signals, channel), std::lround(rate))));
  }
  return clips;
}

}  // namespace unmix::report
