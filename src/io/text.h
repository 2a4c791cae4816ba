// String utilities shared by the parsers.
#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/string_utils.h"
#include "unmix/types.h"

namespace unmix {

/// Strips leading and trailing spaces, tabs, carriage returns and NULs.
inline std::string_view trim_whitespace(std::string_view text) {
  const auto is_blank = [](char byte) {
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\0';
  };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

/// Converts ASCII letters only.
std::string to_lower_case(std::string_view text);

std::vector<std::string_view> split_string(std::string_view text, char separator);

/// Whether `word` is in the space-separated list `words`.
bool is_one_of(std::string_view word, std::string_view words);

/// Replaces any spelling of the micro prefix in `unit` with "u".
std::string normalise_micro_prefix(std::string_view unit);

/// Parses all of `text` as a number, ignoring surrounding whitespace.
template <class T>
std::optional<T> to_number(std::string_view text) {
  text = trim_whitespace(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

/// Returns nullopt if `bytes` is invalid in `source_encoding` or is not representable in
/// `target_encoding`. Throws `OptionError` if iconv does not support an encoding.
std::optional<std::string> convert_encoding(std::string_view bytes,
                                            const std::string& source_encoding,
                                            const std::string& target_encoding);

inline std::optional<std::string> decode_text(std::string_view bytes, const std::string& encoding) {
  return convert_encoding(bytes, encoding, "UTF-8");
}

/// Replaces each invalid UTF-8 sequence with U+FFFD.
std::string replace_invalid_bytes(std::string_view text);

/// Quotes `text` for a message, truncated to 60 bytes.
std::string quote_excerpt(std::string_view text);

}  // namespace unmix
