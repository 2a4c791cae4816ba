// Splits one row of delimited text into cells, and parses and classifies cells.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/table/parse_double.h"
#include "unmix/types.h"

namespace unmix::table {

struct Dialect {
  /// A space matches any run of spaces and tabs.
  char delimiter = ',';
  char decimal_mark = '.';
};

struct Cell {
  /// A view into the row, without enclosing quotes and whitespace.
  std::string_view raw;
  bool is_quoted = false;

  /// Returns the text with doubled quotes unescaped, and without the formula escape that
  /// `escape_cell` adds.
  [[nodiscard]] std::string get_text() const;
};

class CellReader {
 public:
  CellReader(std::string_view row, char delimiter)
      : cursor_(row.data()), end_(row.data() + row.size()), delimiter_(delimiter) {
    while (cursor_ != end_ && is_padding(*cursor_)) ++cursor_;
  }

  [[nodiscard]] bool is_done() const { return done_; }

  Cell read_cell();

  /// Fast path: consumes the next cell if it is an unquoted number. The underlying text must extend
  /// `kMaxLookahead` bytes past the row.
  [[gnu::always_inline]] bool try_read_number(char decimal_mark, double& value) {
    const char* const stop = try_parse_double(cursor_, decimal_mark, value);
    if (stop == nullptr || (stop != end_ && *stop != delimiter_)) return false;
    skip_delimiter(stop);
    return true;
  }

 private:
  [[nodiscard]] bool is_padding(char byte) const {
    return byte == ' ' || (byte == '\t' && delimiter_ != '\t');
  }

  void skip_delimiter(const char* delimiter) {
    done_ = delimiter == end_;
    cursor_ = done_ ? end_ : delimiter + 1;
    while (cursor_ != end_ && is_padding(*cursor_)) ++cursor_;
    done_ |= delimiter_ == ' ' && cursor_ == end_;
  }

  const char* cursor_;
  const char* end_;
  char delimiter_;
  bool done_ = false;
};

std::vector<Cell> split_cells(std::string_view row, char delimiter);

/// Also accepts the Unicode minus sign, and thousands separators between groups of exactly three
/// digits.
std::optional<double> parse_cell_number(std::string_view text, char decimal_mark);

enum class CellKind : std::uint8_t {
  number,
  missing,    ///< Empty, or a token such as NA.
  malformed,  ///< A malformed number: "(12.5)", "3%", "#DIV/0!".
  text,
};

/// Classifies a cell that `parse_cell_number` rejected.
CellKind classify_non_number(std::string_view text);

/// Returns whether a spreadsheet would evaluate `text` as a formula.
bool is_formula(std::string_view text);

/// Quotes `text` if necessary, and prefixes a formula with an apostrophe.
std::string escape_cell(std::string_view text, char delimiter);

}  // namespace unmix::table
