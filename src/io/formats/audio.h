#pragma once

#include <filesystem>

#include "unmix/outputs.h"
#include "unmix/recording.h"

namespace unmix {

/// Writes each channel to `directory` as a float WAV file. Channel 3 is named "<stem>3.wav".
void write_channel_wave_files(const RecordingPtr& recording, const std::filesystem::path& directory,
                              std::string_view stem, Outputs& outputs, const Execution& execution);

}  // namespace unmix
