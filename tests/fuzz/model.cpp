// An accepted model file must be safe to use, and must round-trip through JSON.
#include <cstdint>
#include <cstdlib>

#include "recording/extents.h"
#include "unmix/fit.h"
#include "unmix/io.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace unmix;
  try {
    const Result result = model_from_json({reinterpret_cast<const char*>(data), size});
    const std::string text = model_to_json(result);
    if (model_to_json(model_from_json(text)) != text) std::abort();
    const std::vector<double> ones(result.model.n_channels(), 1);
    const RecordingPtr sample =
        array_recording(ones.data(), ArrayLayout::planar(ValueType::float64, 1, std::ssize(ones)));
    find_extents(*remove(result.model, sample, {0}), {.n_threads = 1});
    find_extents(*log_likelihood(result.model, sample), {.n_threads = 1});
  } catch (const Error&) {
    // Rejecting the input is valid; any other exception is a bug.
  }
  return 0;
}
