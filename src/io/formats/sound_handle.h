// libsndfile helpers shared by the decoder and the encoder.
#pragma once

#include <sndfile.h>

#include <format>
#include <map>
#include <memory>
#include <mutex>

namespace unmix::sound {

using Handle = std::unique_ptr<SNDFILE, decltype(&sf_close)>;

/// libsndfile stores the error of a failed open in a global variable.
inline std::mutex opening_mutex;

template <class Error, class Open>
Handle open_or_throw(std::string_view error_prefix, Open open) {
  const std::lock_guard lock(opening_mutex);
  Handle handle(open(), sf_close);
  if (!handle) throw Error(std::format("{}: {}", error_prefix, sf_strerror(nullptr)));
  return handle;
}

/// Returns 0 for float formats and lossy codecs.
inline int get_integer_bit_depth(int format) {
  const std::map<int, int> bits = {{SF_FORMAT_PCM_S8, 8},
                                   {SF_FORMAT_PCM_U8, 8},
                                   {SF_FORMAT_PCM_16, 16},
                                   {SF_FORMAT_PCM_24, 24},
                                   {SF_FORMAT_PCM_32, 32}};
  const auto found = bits.find(format & SF_FORMAT_SUBMASK);
  return found == bits.end() ? 0 : found->second;
}

}  // namespace unmix::sound
