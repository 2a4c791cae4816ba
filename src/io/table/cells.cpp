#include "io/table/cells.h"

#include <algorithm>
#include <array>
#include <limits>

#include "io/text.h"

namespace unmix::table {
namespace {

constexpr std::string_view kDigits = "0123456789";

bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

bool consume_prefix(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}

bool consume_thousands_separator(std::string_view& text, char decimal_mark) {
  for (const std::string_view separator :
       {decimal_mark == '.' ? "," : ".", " ", "'", "\u00A0", "\u202F", "\u2019"}) {
    if (consume_prefix(text, separator)) return true;
  }
  return false;
}

std::size_t count_digits(std::string_view text) {
  return std::ranges::find_if_not(text, is_digit) - text.begin();
}

}  // namespace

std::string Cell::get_text() const {
  const bool is_escaped = raw.starts_with('\'') && is_formula(raw.substr(1));
  const std::string_view unescaped = raw.substr(is_escaped ? 1 : 0);
  if (!is_quoted) return std::string(unescaped);
  std::string text;
  for (std::size_t index = 0; index < unescaped.size(); ++index) {
    text += unescaped[index];
    if (unescaped.substr(index, 2) == "\"\"") ++index;
  }
  return text;
}

Cell CellReader::read_cell() {
  const auto is_delimiter = [this](char byte) {
    return byte == delimiter_ || (delimiter_ == ' ' && byte == '\t');
  };
  const char* const start = cursor_;
  const char* closing_quote = start;
  if (start != end_ && *start == '"') {
    closing_quote = std::find(start + 1, end_, '"');
    while (end_ - closing_quote > 1 && closing_quote[1] == '"')
      closing_quote = std::find(closing_quote + 2, end_, '"');
  }
  const char* const stop = std::find_if(closing_quote, end_, is_delimiter);
  skip_delimiter(stop);
  const std::string_view cell = trim_whitespace({start, stop});
  if (closing_quote == start || closing_quote + 1 != cell.data() + cell.size()) return {cell};
  return {trim_whitespace({start + 1, closing_quote}), true};
}

std::vector<Cell> split_cells(std::string_view row, char delimiter) {
  std::vector<Cell> cells;
  for (CellReader reader(row, delimiter); !reader.is_done();) cells.push_back(reader.read_cell());
  return cells;
}

std::optional<double> parse_cell_number(std::string_view text, char decimal_mark) {
  std::array<char, 400> normalized;  // NOLINT(*-member-init): fits any double in fixed notation.
  if (text.empty() || text.size() > normalized.size()) return std::nullopt;
  if (double value = 0; decimal_mark == '.') {
    const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error == std::errc{} && stop == text.data() + text.size()) return value;
  }
  char* end = normalized.data();
  const auto copy_characters = [&](std::size_t count) {
    end = std::copy_n(text.data(), count, end);
    text.remove_prefix(count);
  };
  if (consume_prefix(text, "-") || consume_prefix(text, "\u2212")) {
    *end++ = '-';
  } else if (text.size() > 1 && text[1] != '-') {
    consume_prefix(text, "+");
  }
  const std::size_t n_leading = count_digits(text);
  const bool may_group = n_leading >= 1 && n_leading <= 3 && text.front() != '0';
  copy_characters(n_leading);
  while (may_group && !text.empty() && text.front() != decimal_mark &&
         consume_thousands_separator(text, decimal_mark)) {
    if (count_digits(text) != 3) return std::nullopt;
    copy_characters(3);
  }
  if (consume_prefix(text, {&decimal_mark, 1})) {
    if (decimal_mark == ',' && count_digits(text) == 0) return std::nullopt;
    *end++ = '.';
  } else if (text.starts_with('.')) {
    return std::nullopt;
  }
  const bool has_negative_exponent = text.contains('-');
  copy_characters(text.size());

  double value = 0;
  const auto [stop, error] = std::from_chars(normalized.data(), end, value);
  if (stop != end || error == std::errc::invalid_argument) return std::nullopt;
  if (error == std::errc{}) return value;
  return (normalized[0] == '-' ? -1 : 1) *
         (has_negative_exponent ? 0 : std::numeric_limits<double>::infinity());
}

CellKind classify_non_number(std::string_view text) {
  constexpr std::array<std::string_view, 11> kMissingValueTokens = {
      "", "na", "n/a", "#n/a", "<na>", "null", "none", "missing", "-", "?", "."};
  if (text.size() < 8 && std::ranges::count(kMissingValueTokens, to_lower_case(text)) > 0) {
    return CellKind::missing;
  }
  // A spreadsheet error code, or an out-of-range marker such as "<LOD".
  if ((text.starts_with('#') && (text.ends_with('!') || text.ends_with('?'))) ||
      ((text.starts_with('<') || text.starts_with('>')) && !text.ends_with('>'))) {
    return CellKind::malformed;
  }
  // Dates, times and codes contain letters, a separator between digits, or two periods.
  const std::size_t first = text.find_first_of(kDigits);
  if (first == std::string_view::npos) return CellKind::text;
  const std::string_view inner = text.substr(first, text.find_last_of(kDigits) - first);
  const auto is_letter = [](char byte) { return (byte | 32) >= 'a' && (byte | 32) <= 'z'; };
  const bool is_code = std::ranges::any_of(text, is_letter) || text.starts_with('#') ||
                       inner.find_first_of("-/:_") != std::string_view::npos ||
                       std::ranges::count(inner, '.') > 1;
  return is_code ? CellKind::text : CellKind::malformed;
}

bool is_formula(std::string_view text) {
  return text.size() > 1 && std::string_view("=+-@").contains(text.front()) &&
         !parse_cell_number(text, '.') && !parse_cell_number(text, ',');
}

std::string escape_cell(std::string_view text, char delimiter) {
  text = trim_whitespace(text);
  std::string cell = is_formula(text) ? "'" : "";
  // A spreadsheet may split at a delimiter other than `delimiter`.
  const auto is_special = [delimiter](char byte) {
    return byte == delimiter || byte == ',' || byte == ';' || byte == '"' || byte == '\t' ||
           byte == '\n' || byte == '\r';
  };
  if (std::ranges::none_of(text, is_special)) return cell.append(text);
  for (const char byte : text) cell.append(byte == '"' ? 2 : 1, byte);
  return '"' + cell + '"';
}

}  // namespace unmix::table
