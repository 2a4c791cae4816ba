#include "io/formats/sound_library.h"

#ifdef UNMIX_WITH_SNDFILE

#include <cmath>
#include <cstdio>
#include <exception>
#include <format>

#include "io/formats/sound_handle.h"
#include "kernels/transfer.h"
#include "recording/extents.h"
#include "recording/read_block.h"

namespace unmix {
namespace sound {
namespace {

/// libsndfile's output. The library ignores errors in some writes, such as the last ones of FLAC
/// and Ogg, so they are recorded here.
class SoundSink {
 public:
  explicit SoundSink(OutputFile& file) : file_(file) {}

  SNDFILE* open_encoder(SF_INFO& info) {
    SF_VIRTUAL_IO callbacks{get_size, seek, nullptr, write, get_position};
    return sf_open_virtual(&callbacks, SFM_WRITE, &info, this);
  }

  void rethrow_error() const {
    if (error_) std::rethrow_exception(error_);
  }

  /// Must be called after `sf_close`.
  void close() {
    rethrow_error();
    if (!file_.is_regular_file()) file_.write(pipe_buffer_);
    file_.close();
  }

 private:
  static SoundSink& get_sink(void* self) { return *static_cast<SoundSink*>(self); }
  static sf_count_t get_size(void* self) { return get_sink(self).size_; }
  static sf_count_t get_position(void* self) { return get_sink(self).position_; }

  static sf_count_t seek(sf_count_t offset, int whence, void* self) {
    SoundSink& sink = get_sink(self);
    if (whence != SEEK_SET) offset += whence == SEEK_CUR ? sink.position_ : sink.size_;
    return sink.position_ = offset;
  }

  /// Always reports success, because an exception must not propagate through the C library.
  static sf_count_t write(const void* data, sf_count_t count, void* self) {
    SoundSink& sink = get_sink(self);
    try {
      if (!sink.error_) sink.store_bytes({static_cast<const char*>(data), std::size_t(count)});
    } catch (...) {
      sink.error_ = std::current_exception();
    }
    sink.position_ += count;
    sink.size_ = std::max(sink.size_, sink.position_);
    return count;
  }

  void store_bytes(std::string_view bytes) {
    if (file_.is_regular_file()) return file_.write_at(position_, bytes);
    pipe_buffer_.resize(std::max(size_, position_));
    pipe_buffer_.replace(position_, bytes.size(), bytes);
  }

  OutputFile& file_;
  /// The encoder completes the header last, and a pipe can't seek.
  std::string pipe_buffer_;
  sf_count_t position_ = 0;
  sf_count_t size_ = 0;
  std::exception_ptr error_;
};

bool is_float_format(int format) {
  const int subformat = format & SF_FORMAT_SUBMASK;
  return subformat == SF_FORMAT_FLOAT || subformat == SF_FORMAT_DOUBLE;
}

int choose_default_format(const Recording& values, const std::filesystem::path& path) {
  const bool is_long = values.n_samples() * values.n_channels() >= (Index{1} << 30) - 1024;
  const std::map<std::string, int> formats = {
      {".wav", (is_long ? SF_FORMAT_RF64 : SF_FORMAT_WAV) | SF_FORMAT_FLOAT},
      {".flac", SF_FORMAT_FLAC | SF_FORMAT_PCM_24},
      {".ogg", SF_FORMAT_OGG | SF_FORMAT_VORBIS},
      {".aiff", SF_FORMAT_AIFF | SF_FORMAT_FLOAT},
      {".aif", SF_FORMAT_AIFF | SF_FORMAT_FLOAT},
      {".au", SF_FORMAT_AU | SF_FORMAT_FLOAT},
      {".caf", SF_FORMAT_CAF | SF_FORMAT_FLOAT},
      {".w64", SF_FORMAT_W64 | SF_FORMAT_FLOAT}};
  if (const auto found = formats.find(get_extension(path)); found != formats.end())
    return found->second;
  throw OptionError(std::format("can't write {}: choose .wav or .flac", path.string()));
}

/// Returns `info.format`, or its float variant if it would clip `values`.
int choose_unclipped_format(const Recording& values, SF_INFO info, const Destination& destination) {
  if (is_float_format(info.format)) return info.format;
  const int bits = get_integer_bit_depth(info.format);
  const double upper_limit = bits > 0 ? 1 - std::ldexp(1.0, -bits) : std::nextafter(1.0, 2);
  const std::vector<Extent> extents = find_extents(values, destination.execution);
  const auto is_in_range = [&](const Extent& extent) {
    return extent.low >= -1 && extent.high < upper_limit &&
           extent.first_missing == values.n_samples();
  };
  if (std::ranges::all_of(extents, is_in_range)) return info.format;
  info.format = (info.format & ~SF_FORMAT_SUBMASK) | SF_FORMAT_FLOAT;
  if (sf_format_check(&info) == 0) {
    throw_input_error(
        "{} supports only finite values from -1 to 1, but the peak is {:g}; write .wav, which has "
        "no such limit",
        destination.path.string(), compute_max_magnitude(extents));
  }
  destination.notes.push_back(
      std::format("{} is written as floats, because integers would clip the values.",
                  destination.path.string()));
  return info.format;
}

/// libsndfile scales by 32767 on write but by 32768 on read, so the values are quantized here.
Index write_block(SNDFILE* file, Rows<double> rows, int bits) {
  std::vector<double> exact(rows.n_rows * rows.n_columns);
  kernels::write_samples(rows, {exact.data(), rows.n_columns, rows.n_rows, rows.n_rows});
  if (bits == 0) return sf_writef_double(file, exact.data(), rows.n_columns);
  std::vector<int> rounded(exact.size());
  const double scale = std::ldexp(1.0, bits - 1);
  std::ranges::transform(exact, rounded.begin(), [&](double value) {
    return static_cast<int>(std::lrint(value * scale) << (32 - bits));
  });
  return sf_writef_int(file, rounded.data(), rows.n_columns);
}

}  // namespace
}  // namespace sound

void encode_sound(const Recording& values, const SoundMetadata& metadata,
                  const Destination& destination) {
  const double rate = std::round(values.info().sampling_rate);
  if (rate < 1 || rate > 1e9)
    throw_input_error(
        "the sampling rate of an audio file must be between 1 and 1e9 Hz, got {:g} Hz", rate);
  SF_INFO info{};
  info.samplerate = static_cast<int>(rate);
  info.channels = static_cast<int>(values.n_channels());
  info.format = metadata.format != 0 ? metadata.format
                                     : sound::choose_default_format(values, destination.path);
  info.format = sound::choose_unclipped_format(values, info, destination);

  sound::SoundSink sink(destination.outputs.create(destination.path));
  const std::string error_message = "can't write " + destination.path.string();
  sound::Handle handle =
      sound::open_or_throw<OutputError>(error_message, [&] { return sink.open_encoder(info); });
  // The PEAK chunk contains a timestamp, which would make the output nondeterministic.
  sf_command(handle.get(), SFC_SET_ADD_PEAK_CHUNK, nullptr, SF_FALSE);
  for (const auto& [tag, text] : metadata.tags) sf_set_string(handle.get(), tag, text.c_str());
  const Chunks blocks(values);
  for (Index index = 0; index < blocks.size(); ++index) {
    destination.execution.check_stop();
    sink.rethrow_error();
    const ReadBlock block(values, blocks[index]);
    if (sound::write_block(handle.get(), block.rows(), sound::get_integer_bit_depth(info.format)) !=
        blocks[index].size()) {
      throw OutputError(std::format("{}: {}", error_message, sf_strerror(handle.get())));
    }
  }
  if (sf_close(handle.release()) != 0) throw OutputError(error_message);
  sink.close();
}

}  // namespace unmix

#else

void unmix::encode_sound(const Recording&, const SoundMetadata&, const Destination&) {
  throw_input_error("{}", kMissingSndfileMessage);
}

#endif
