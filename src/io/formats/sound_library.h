// Audio decoding and encoding with libsndfile. In a build without it, each function throws
// `InputError`.
#pragma once

#include <map>
#include <string>

#include "io/recording_file.h"

namespace unmix {

inline constexpr std::string_view kMissingSndfileMessage =
    "this audio needs libsndfile; install libsndfile1-dev and build unmix again";

/// The storage format and the metadata of a sound file.
struct SoundMetadata {
  /// libsndfile's format code, or 0 for the best format that the extension allows.
  int format = 0;
  /// String tags such as title and artist, keyed by libsndfile's codes.
  std::map<int, std::string> tags{};
};

/// Decodes an entire file into memory.
RecordingPtr decode_sound(const Bytes& file, const Execution& execution, SoundMetadata& metadata);

/// Values outside [-1, 1] are stored as floats. Throws `InputError` if the format has no float
/// variant.
void encode_sound(const Recording& values, const SoundMetadata& metadata,
                  const Destination& destination);

}  // namespace unmix
