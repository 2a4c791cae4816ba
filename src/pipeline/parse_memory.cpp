
#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <format>
#include <string>

#include "unmix/options.h"

namespace unmix {

Index parse_memory(std::string_view text) {
  double number = 0;
  const auto [number_end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  std::string unit(number_end, text.data() + text.size());
  std::erase(unit, ' ');
  std::ranges::transform(unit, unit.begin(), [](unsigned char c) { return std::toupper(c); });
  if (unit.ends_with("B")) unit.resize(unit.size() - (unit.size() == 3 && unit[1] == 'I' ? 2 : 1));

  constexpr std::array<std::string_view, 5> kUnits{"", "K", "M", "G", "T"};
  const auto power = static_cast<int>(std::ranges::find(kUnits, unit) - kUnits.begin());
  const double n_bytes = std::ldexp(number, 10 * power);
  const bool is_in_range = n_bytes >= 0 && n_bytes < 0x1p62;
  if (error != std::errc() || power == std::ssize(kUnits) || !is_in_range) {
    throw OptionError(std::format("memory is '{}', but must be a size such as 512M or 4G", text));
  }
  return static_cast<Index>(n_bytes);
}

}  // namespace unmix
