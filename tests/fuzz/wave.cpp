// Fuzzes the built-in WAV chunk parser, without libsndfile.
#include "io/formats/wave.h"

#include <cstdint>

#include "recording/extents.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const unmix::Bytes file{{reinterpret_cast<const char*>(data), size}};
  try {
    if (const auto wave = unmix::parse_wave_header(file); wave && is_plain_wave(*wave)) {
      find_extents(*make_wave_recording(*wave, file), {.n_threads = 1});
    }
  } catch (const unmix::InputError&) {
    // Rejecting the input is valid; any other exception is a bug.
  }
  return 0;
}
