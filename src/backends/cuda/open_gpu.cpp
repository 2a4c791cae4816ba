// The CUDA code is a separate, dynamically loaded module, so that the library does not depend on
// CUDA.

#include <format>
#include "backends/cuda/gpu.h"
#include "core/modules.h"

namespace unmix::cuda {
namespace {

[[noreturn]] void throw_device_error(std::string_view cause) {
  throw OptionError(std::format("device is cuda, but {}", cause));
}

void* find_entry_point() {
  try {
    return load_module_function("unmix_cuda", "unmix_new_gpu");
  } catch (const Error& error) {
    throw_device_error(std::format("CUDA's libraries can't be loaded: {}", error.what()));
  }
}

}  // namespace

std::shared_ptr<Gpu> open_gpu() {
  void* const entry = find_entry_point();
  if (entry == nullptr) {
    throw_device_error("this build has no CUDA back end; build unmix with -DUNMIX_BUILD_CUDA=ON");
  }
  try {
    return std::shared_ptr<Gpu>(reinterpret_cast<decltype(&unmix_new_gpu)>(entry)());
  } catch (const Error& error) {
    throw_device_error(std::format("there is no usable NVIDIA GPU and driver ({})", error.what()));
  }
}

}  // namespace unmix::cuda
