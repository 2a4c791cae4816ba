#include "io/formats/audio.h"

#include <cmath>
#include <format>
#include <numeric>
#include <span>

#include "io/formats/sound_library.h"
#include "io/formats/wave.h"
#include "io/stored_array.h"
#include "recording/read_block.h"
#include "recording/wrappers.h"
#include "unmix/io.h"
#include "unmix/signals.h"

namespace unmix {
namespace audio {
namespace {

void write_audio_file(const Content& content, const Destination& destination) {
  const auto header = make_float_wave_header(content.values->info());
  if (!header || get_extension(destination.path) != ".wav") {
    return encode_sound(*content.values, {}, destination);
  }
  OutputFile& file = destination.outputs.create(destination.path);
  file.write(*header);
  write_values(file, *content.values, {.width = 4}, destination.execution);
  file.close();
}

class DecodedFile final : public RecordingFile {
 public:
  DecodedFile(RecordingPtr all_channels, SoundMetadata metadata)
      : RecordingFile(std::move(all_channels)), metadata_(std::move(metadata)) {}

  void rewrite(const ChannelUpdate& change, const Destination& destination) const override {
    encode_sound(*apply_update(change), metadata_, destination);
  }

 private:
  SoundMetadata metadata_;
};

RecordingPtr round_to_step(const RecordingPtr& values, double step) {
  return make_recording(values->info(), [=](Index first_sample, Rows<double> out) {
    values->read(first_sample, out);
    for (Index row = 0; row < out.n_rows; ++row) {
      for (double& value : std::span(out.row(row), out.n_columns))
        value = step * std::rint(value / step);
    }
  });
}

/// An uncompressed WAV file, read directly. A rewrite preserves every byte outside the samples.
class PlainWaveFile final : public RecordingFile {
 public:
  PlainWaveFile(const WaveHeader& wave, Bytes bytes)
      : RecordingFile(make_wave_recording(wave, bytes)), wave_(wave), bytes_(std::move(bytes)) {}

  void rewrite(const ChannelUpdate& change, const Destination& destination) const override {
    const double gain = wave_.is_float ? 1 : std::ldexp(1.0, 8 * wave_.width - 1);
    RecordingPtr stored =
        apply_channel_gains(apply_update(change), std::vector(wave_.n_channels, gain));
    // The unused low bits must stay zero.
    if (const int unused_bits = 8 * wave_.width - wave_.valid_bits;
        !wave_.is_float && unused_bits > 0 && change.values) {
      stored = round_to_step(stored, std::ldexp(1.0, unused_bits));
    }
    if (!wave_.is_float &&
        (wave_.width > 4 || !fits_integers(*stored, wave_.width, destination.execution))) {
      destination.notes.push_back(std::format(
          "{} is written as floats, because the new values do not fit the input's integer type.",
          destination.path.string()));
      return write_audio_file({apply_update(change)}, destination);
    }
    OutputFile& file = destination.outputs.create(destination.path);
    file.write(bytes_.read_string(0, wave_.data.begin));
    write_values(file, *stored, {wave_.is_float, wave_.width}, destination.execution);
    file.write(bytes_.read_string(wave_.data.end, bytes_.size()));
  }

 private:
  WaveHeader wave_;
  Bytes bytes_;
};

std::unique_ptr<RecordingFile> open_audio_file(const FileSource& source) {
  const std::optional<WaveHeader> wave = parse_wave_header(source.bytes);
  std::unique_ptr<RecordingFile> file;
  if (wave && is_plain_wave(*wave)) {
    file = std::make_unique<PlainWaveFile>(*wave, source.bytes);
  } else {
    SoundMetadata metadata;
    const Execution& execution = source.options.execution;
    RecordingPtr all_channels = decode_sound(source.bytes.read_all(execution), execution, metadata);
    file = std::make_unique<DecodedFile>(std::move(all_channels), std::move(metadata));
  }
  if (wave && wave->declared_size > 0) {
    if (file->info.n_samples == 0)
      throw_input_error("truncated WAV file: the data chunk contains no complete sample");
    const Index sample_size = is_plain_wave(*wave) ? wave->n_channels * wave->width : 1;
    file->add_truncation_warning(wave->declared_size / sample_size, wave->data.size() / sample_size,
                                 is_plain_wave(*wave) ? "sample" : "byte");
  }
  return file;
}

}  // namespace
}  // namespace audio

void write_channel_wave_files(const RecordingPtr& recording, const std::filesystem::path& directory,
                              std::string_view stem, Outputs& outputs, const Execution& execution) {
  outputs.claim_directory(directory, "apply");
  const auto get_channel_path = [&](Index channel) {
    return directory / std::format("{}{}.wav", stem, channel);
  };
  const auto header = make_float_wave_header(select_channels(recording, {0})->info());
  if (!header) {  // The data exceeds the WAV size limit, so libsndfile writes each file separately.
    for (Index channel = 0; channel < recording->n_channels(); ++channel) {
      write_recording(select_channels(recording, {channel}), get_channel_path(channel), outputs,
                      execution);
    }
    return;
  }
  // Limits the number of open file descriptors. The recording is read once per group of files.
  constexpr Index kMaxOpenFiles = 128;
  const Chunks groups(recording->n_channels(), kMaxOpenFiles);
  for (Index group = 0; group < groups.size(); ++group) {
    std::vector<Index> channels(groups[group].size());
    std::iota(channels.begin(), channels.end(), groups[group].begin);
    std::vector<OutputFile*> files;
    for (const Index channel : channels) {
      files.emplace_back(&outputs.create(get_channel_path(channel)))->write(*header);
    }
    encode_channels(*select_channels(recording, channels), {.width = 4}, execution,
                    [&](Index row, Index offset, std::string_view bytes) {
                      files[row]->write_at(std::ssize(*header) + offset, bytes);
                    });
    for (OutputFile* file : files) file->close();
  }
}

Format make_audio_format() {
  return {.name = "audio",
          .extensions = {".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aiff", ".aif", ".au",
                         ".caf", ".w64", ".rf64"},
          .signatures = {"RIFF", "RIFX", "RF64", "fLaC", "OggS", ".snd"},
          .open = audio::open_audio_file,
          .write = audio::write_audio_file,
          .supports_triggers = false,
          .supports_partial_reads = true};
}

}  // namespace unmix
