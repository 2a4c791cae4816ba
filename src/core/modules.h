// A module is a shared library in this library's directory that is loaded on first use, so that a
// program that does not use CUDA or matio does not load their dozens of dependencies.
#pragma once

#include <string_view>

namespace unmix {

/// Returns the `extern "C"` symbol `function_name` of a `module` such as "unmix_cuda", which stays
/// loaded. Returns null if this build has no such module. Throws `Error` with the loader's message
/// if loading fails.
void* load_module_function(std::string_view module, const char* function_name);

}  // namespace unmix
