// String formatting for messages.
#pragma once

#include <array>
#include <charconv>
#include <format>
#include <functional>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "unmix/types.h"

namespace unmix {

/// "1 line", "2 lines".
inline std::string format_count(Index count, std::string_view noun) {
  return std::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// "a, b and c", or "a, b, c and 7 more" if there are more than `max_items` items.
template <class Item, class Formatter = std::identity>
std::string format_list(const std::vector<Item>& items, const Formatter& format_item = {},
                        std::size_t max_items = 8) {
  const std::size_t n_listed = items.size() <= max_items ? items.size() : max_items - 1;
  std::string text;
  for (std::size_t k = 0; k < n_listed; ++k) {
    if (k > 0) text += k + 1 == items.size() ? " and " : ", ";
    text += format_item(items[k]);
  }
  return n_listed == items.size() ? text
                                  : std::format("{} and {} more", text, items.size() - n_listed);
}

/// "a, b, c".
std::string join_strings(const std::ranges::range auto& strings) {
  return strings | std::views::join_with(std::string_view(", ")) | std::ranges::to<std::string>();
}

/// The shortest text that gives `value` back, without the exponent that `{}` would give to 100000.
inline std::string format_decimal(double value) {
  std::array<char, 32> text{};
  const auto [end, error] =
      std::to_chars(text.data(), text.data() + text.size(), value, std::chars_format::fixed);
  return error == std::errc{} ? std::string(text.data(), end) : std::format("{}", value);
}

/// "1,234,567", in any locale.
inline std::string format_grouped_digits(Index count) {
  std::string text = std::to_string(count);
  for (Index index = std::ssize(text) - 3; index > 0; index -= 3) text.insert(index, ",");
  return text;
}

}  // namespace unmix
