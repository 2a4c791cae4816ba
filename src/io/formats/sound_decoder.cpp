#include "io/formats/sound_library.h"

#ifdef UNMIX_WITH_SNDFILE

#include <cmath>
#include <cstdio>

#include "core/thread_pool.h"
#include "io/formats/sound_handle.h"
#include "io/text.h"
#include "recording/read_block.h"

namespace unmix {
namespace sound {
namespace {

// Silence compresses almost completely, so the decoded size needs a limit. This is six hours of
// stereo at 48 kHz.
constexpr Index kMaxDecodedValues = Index{1} << 31;

struct MemoryReader {
  std::string_view bytes;
  sf_count_t position = 0;

  static MemoryReader& get_reader(void* self) { return *static_cast<MemoryReader*>(self); }
  static sf_count_t get_size(void* self) { return std::ssize(get_reader(self).bytes); }
  static sf_count_t get_position(void* self) { return get_reader(self).position; }
  static sf_count_t seek(sf_count_t offset, int whence, void* self) {
    const sf_count_t base = whence == SEEK_SET   ? 0
                            : whence == SEEK_CUR ? get_position(self)
                                                 : get_size(self);
    return get_reader(self).position = base + std::clamp(offset, -base, get_size(self) - base);
  }
  static sf_count_t read(void* destination, sf_count_t count, void* self) {
    const sf_count_t n_read =
        get_reader(self).bytes.copy(static_cast<char*>(destination), count, get_position(self));
    get_reader(self).position += n_read;
    return n_read;
  }
};

/// A libsndfile handle on a file in memory. Each thread needs its own instance.
class SoundDecoder {
 public:
  explicit SoundDecoder(std::string_view bytes)
      : reader_{bytes}, handle_(open_or_throw<InputError>("libsndfile can't read the file", [this] {
          SF_VIRTUAL_IO io{MemoryReader::get_size, MemoryReader::seek, MemoryReader::read, nullptr,
                           MemoryReader::get_position};
          return sf_open_virtual(&io, SFM_READ, &info_, &reader_);
        })) {}
  SoundDecoder(const SoundDecoder&) = delete;
  SoundDecoder& operator=(const SoundDecoder&) = delete;

  [[nodiscard]] SNDFILE* get() const { return handle_.get(); }
  [[nodiscard]] const SF_INFO& get_info() const { return info_; }

  /// Both overloads return the number of samples read.
  Index read(float* values, Index count) { return sf_readf_float(get(), values, count); }
  Index read(double* values, Index count) { return sf_readf_double(get(), values, count); }

 private:
  MemoryReader reader_;
  SF_INFO info_{};
  Handle handle_;
};

/// libsndfile reads a truncated file without an error, and reports the truncation only in its log.
void check_not_truncated(SNDFILE* file) {
  std::string log(1 << 14, '\0');
  sf_command(file, SFC_GET_LOG_INFO, log.data(), static_cast<int>(log.size()));
  for (const std::string_view line : split_string(log, '\n')) {
    const std::string text = to_lower_case(trim_whitespace(line));
    const bool is_size =
        text.starts_with("data") || text.starts_with("ssnd") || text.starts_with("riff");
    const std::size_t colon = text.find(':');
    const std::size_t hint_position = text.find("(should be ");
    const bool is_truncated =
        is_size && colon < hint_position && hint_position != std::string::npos &&
        to_number<Index>(text.substr(colon + 1, hint_position - colon - 1)) >
            to_number<Index>(text.substr(hint_position + 11, text.size() - hint_position - 12));
    if (is_truncated)
      throw_input_error("truncated audio file: {}", quote_excerpt(trim_whitespace(line)));
  }
}

/// An Ogg stream declares no length, but its last page has an end-of-stream flag and lists its
/// segment sizes.
void check_ogg_not_truncated(std::string_view file) {
  constexpr std::size_t kPageHeaderSize = 27;
  constexpr int kEndOfStream = 4;
  bool has_ended = !file.starts_with("OggS");
  while (file.starts_with("OggS") && file.size() >= kPageHeaderSize) {
    const std::size_t n_segments = static_cast<unsigned char>(file[kPageHeaderSize - 1]);
    std::size_t size = kPageHeaderSize + n_segments;
    for (const unsigned char segment : file.substr(kPageHeaderSize, n_segments)) size += segment;
    has_ended = size <= file.size() && (file[5] & kEndOfStream) != 0;
    file.remove_prefix(std::min(size, file.size()));
  }
  if (!has_ended) throw_input_error("truncated Ogg file: the stream has no complete last page");
}

/// Interleaved values and the owner of their memory.
struct DecodedSamples {
  const void* values;
  Index n_samples;
  std::shared_ptr<const void> owner;
};

/// Decodes sequentially, for a stream of unknown length.
template <class T>
DecodedSamples read_to_end(SoundDecoder& sound, const Execution& execution) {
  const Index n_channels = sound.get_info().channels;
  const Index length = compute_block_length(n_channels);
  const auto owner = std::make_shared<std::vector<T>>();
  std::vector<T>& values = *owner;
  for (Index n_read = length; n_read == length;) {
    execution.check_stop();
    const Index size = std::ssize(values);
    if (size > kMaxDecodedValues)
      throw_input_error("the decoded audio exceeds the limit of {} values", kMaxDecodedValues);
    values.resize(size + length * n_channels);
    n_read = sound.read(values.data() + size, length);
    values.resize(size + n_read * n_channels);
  }
  return {values.data(), std::ssize(values) / n_channels, owner};
}

/// Decodes in parallel, for a lossless codec that can seek to any sample.
template <class T>
DecodedSamples read_in_parallel(std::string_view file, const SF_INFO& info,
                                const Execution& execution) {
  const auto values = std::make_shared<Buffer<T>>(info.frames, info.channels, info.channels);
  const Chunks parts(info.frames, 16 * compute_block_length(info.channels));
  ThreadPool(execution).run_tasks(parts.size(), [&](Index index, int) {
    const Range part = parts[index];
    SoundDecoder sound(file);
    if (sf_seek(sound.get(), part.begin, SEEK_SET) != part.begin ||
        sound.read(values->get_rows().row(part.begin), part.size()) != part.size()) {
      throw_input_error(
          "truncated or corrupt audio file: the header declares {}, but not all can be read",
          format_count(info.frames, "sample"));
    }
  });
  return {values->get_rows().data, info.frames, values};
}

template <class T>
RecordingPtr read_all_samples(SoundDecoder& sound, std::string_view file,
                              const Execution& execution) {
  const SF_INFO& info = sound.get_info();
  const Index n_channels = info.channels;
  const int bits = get_integer_bit_depth(info.format);
  // Preallocate only if the declared length implies a plausible compression ratio.
  const Index max_plausible_length =
      std::min(16 * std::ssize(file), kMaxDecodedValues) / n_channels;
  const bool has_known_length = bits > 0 && info.frames > 0 && info.frames <= max_plausible_length;
  const auto [values, n_samples, owner] = has_known_length && info.seekable != 0
                                              ? read_in_parallel<T>(file, info, execution)
                                              : read_to_end<T>(sound, execution);
  // The length of a lossy stream is an estimate, and that of a piped stream is unknown.
  if (bits > 0 && n_samples < info.frames && info.frames != SF_COUNT_MAX) {
    throw_input_error("truncated audio file: the header declares {}, the file contains {}",
                      format_count(info.frames, "sample"), n_samples);
  }
  const Channel channel{.type = ChannelType::audio,
                        .rounding_step = bits > 0 ? std::ldexp(1.0, 1 - bits) : 0};
  const ValueType type = std::same_as<T, float> ? ValueType::float32 : ValueType::float64;
  return array_recording(values, ArrayLayout::interleaved(type, n_samples, n_channels),
                         {.channels = std::vector(n_channels, channel),
                          .sampling_rate = static_cast<double>(info.samplerate)},
                         owner);
}

}  // namespace
}  // namespace sound

RecordingPtr decode_sound(const Bytes& file, const Execution& execution, SoundMetadata& metadata) {
  sound::check_ogg_not_truncated(file.view);
  sound::SoundDecoder decoder(file.view);
  sound::check_not_truncated(decoder.get());
  metadata.format = decoder.get_info().format;
  for (int tag = SF_STR_FIRST; tag <= SF_STR_LAST; ++tag) {
    if (const char* text = sf_get_string(decoder.get(), tag)) metadata.tags[tag] = text;
  }
  const int subformat = metadata.format & SF_FORMAT_SUBMASK;
  const bool needs_double = subformat == SF_FORMAT_DOUBLE || subformat == SF_FORMAT_PCM_32;
  return (needs_double ? sound::read_all_samples<double>
                       : sound::read_all_samples<float>)(decoder, file.view, execution);
}

}  // namespace unmix

#else

unmix::RecordingPtr unmix::decode_sound(const Bytes&, const Execution&, SoundMetadata&) {
  throw_input_error("{}", kMissingSndfileMessage);
}

#endif
