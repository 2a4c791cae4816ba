#pragma once

#include <string>
#include <vector>

#include "unmix/recording.h"

namespace unmix::report {

struct Clips {
  /// The encoded range: a short recording in full, otherwise its central segment.
  Range samples{};
  /// For each channel, a data URL of a peak-normalised 16-bit WAV file.
  std::vector<std::string> urls{};
};

/// `recording` must have a sampling rate.
Clips make_audio_clips(const Recording& recording);

}  // namespace unmix::report
