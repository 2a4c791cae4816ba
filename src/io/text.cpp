#include "io/text.h"

#include <iconv.h>

#include <algorithm>
#include <cstdint>
#include <format>

namespace unmix {

std::string to_lower_case(std::string_view text) {
  std::string lower(text);
  for (char& byte : lower) byte = byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte;
  return lower;
}

std::vector<std::string_view> split_string(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    parts.push_back(text.substr(0, end));
  }
  return parts;
}

bool is_one_of(std::string_view word, std::string_view words) {
  return std::ranges::any_of(words | std::views::split(' '),
                             [&](auto part) { return std::string_view(part) == word; });
}

std::string normalise_micro_prefix(std::string_view unit) {
  // The third prefix is the UTF-8 micro sign decoded as Latin-1; the fourth is the Latin-1 sign
  // decoded as UTF-8.
  for (const std::string_view micro : {"\u00B5", "\u03BC", "\u00C2\u00B5", "\uFFFD", "micro"}) {
    if (unit.starts_with(micro)) return std::format("u{}", unit.substr(micro.size()));
  }
  return std::string(unit);
}

std::optional<std::string> convert_encoding(std::string_view bytes,
                                            const std::string& source_encoding,
                                            const std::string& target_encoding) {
  iconv_t converter = iconv_open(target_encoding.c_str(), source_encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw OptionError(std::format("encoding '{}' is not supported by iconv", source_encoding));
  }
  std::string text(3 * bytes.size(), '\0');
  char* input = const_cast<char*>(bytes.data());
  char* output = text.data();
  std::size_t input_remaining = bytes.size();
  std::size_t output_remaining = text.size();
  if (input_remaining > 0) iconv(converter, &input, &input_remaining, &output, &output_remaining);
  iconv_close(converter);
  if (input_remaining > 0) return std::nullopt;
  text.resize(text.size() - output_remaining);
  return text;
}

std::string quote_excerpt(std::string_view text) {
  std::size_t length = std::min<std::size_t>(text.size(), 60);
  while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) --length;
  std::string shown(text.substr(0, length));
  std::ranges::replace_if(
      shown, [](unsigned char byte) { return byte < ' '; }, ' ');
  return std::format("'{}{}'", shown, length < text.size() ? "..." : "");
}

}  // namespace unmix
