// The names of enumerators that the command line, Python and model.json use, such as "picard-o".
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "unmix/export.h"

namespace UNMIX_EXPORT unmix {

template <std::size_t Count>
struct EnumNames {
  constexpr EnumNames(std::string_view option_name, const std::string_view (&names)[Count])
      : option(option_name), values(std::to_array(names)) {}

  /// The option that takes these values, for error messages.
  std::string_view option;
  /// In the order of declaration.
  std::array<std::string_view, Count> values;
};

/// The index of `name`. Throws an `OptionError` that lists `names` if it is not among them.
std::size_t find_enum_index(std::string_view option, std::span<const std::string_view> names,
                            std::string_view name);

/// Specialised next to each enumeration.
template <class Enum>
inline constexpr std::nullptr_t kEnumNames{};

template <class Enum>
std::vector<std::string_view> get_enum_names() {
  return {kEnumNames<Enum>.values.begin(), kEnumNames<Enum>.values.end()};
}

template <class Enum>
requires std::is_enum_v<Enum> std::string_view to_string(Enum value) {
  return kEnumNames<Enum>.values.at(static_cast<std::size_t>(value));
}

/// The inverse of `to_string`. Throws an `OptionError` that lists the valid names.
template <class Enum>
Enum parse_enum(std::string_view name) {
  return static_cast<Enum>(find_enum_index(kEnumNames<Enum>.option, kEnumNames<Enum>.values, name));
}

}  // namespace unmix
