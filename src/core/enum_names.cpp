#include "unmix/enum_names.h"

#include <algorithm>
#include <format>

#include "core/string_utils.h"

namespace unmix {

std::size_t find_enum_index(std::string_view option, std::span<const std::string_view> names,
                            std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    throw OptionError(std::format("{}: '{}' is not one of {}", option, name, join_strings(names)));
  }
  return found - names.begin();
}

}  // namespace unmix
