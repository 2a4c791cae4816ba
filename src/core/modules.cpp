#include "core/modules.h"

#include <dlfcn.h>

#include <filesystem>
#include <format>

#include "unmix/types.h"

namespace unmix {

void* load_module_function(std::string_view module, const char* function_name) {
  static const char kAddressInLibrary = 0;
  Dl_info library{};
  dladdr(&kAddressInLibrary, &library);
  const auto path =
      std::filesystem::path(library.dli_fname).replace_filename(std::format("lib{}.so", module));
  if (!exists(path)) return nullptr;
  void* const handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* const symbol = handle != nullptr ? dlsym(handle, function_name) : nullptr;
  if (symbol == nullptr) throw Error(dlerror());
  return symbol;
}

}  // namespace unmix
