#include <algorithm>
#include <cmath>
#include <format>
#include <set>

#include "io/table/table.h"
#include "io/text.h"

namespace unmix::table {
namespace {

/// Distinguishes header rows from data rows, based on which columns are numeric in the data.
class HeaderFinder {
 public:
  HeaderFinder(const Layout& layout, const std::vector<std::string_view>& sample)
      : layout_(layout), n_numbers_(layout.n_columns) {
    for (const std::string_view row : sample) {
      const std::vector<Cell> cells = split_cells(row, layout.dialect.delimiter);
      if (std::ssize(cells) != layout.n_columns) continue;
      ++n_sampled_;
      for (Index column = 0; column < layout.n_columns; ++column) {
        const auto value = parse_value(cells[column]);
        n_numbers_[column] += value.has_value();
        has_fractions_ |= value && *value != std::floor(*value);
      }
    }
    n_numeric_ =
        std::ranges::count_if(n_numbers_, [&](Index count) { return is_numeric_column(count); });
  }

  /// Splits `row` into column names. NumPy prefixes the header with "# ", and R omits the name of
  /// the row name column.
  [[nodiscard]] std::vector<Cell> split_names(std::string_view row) const {
    const bool is_comment = row.starts_with("# ") || (row.starts_with('#') && row.size() > 1 &&
                                                      row[1] != layout_.dialect.delimiter);
    std::vector<Cell> cells =
        split_cells(row.substr(is_comment ? 1 : 0), layout_.dialect.delimiter);
    const Index n_missing_cells = layout_.n_columns - std::ssize(cells);
    if (n_missing_cells == 1 && n_numbers_.back() == 0 && is_numeric_column(n_numbers_.front())) {
      cells.push_back({row.substr(row.size())});  // Only data rows have a trailing delimiter.
    } else if (n_missing_cells == 1 && !is_comment && cells.size() > 1 &&
               (n_numbers_.front() == 0 || cells.front().is_quoted)) {
      cells.insert(cells.begin(), {row.substr(0, 0)});
    } else if (n_missing_cells == -1 && cells.back().raw.empty()) {
      cells.pop_back();
    }
    return cells;
  }

  struct CellCounts {
    Index n_numbers = 0;
    Index n_words = 0;
  };

  /// Counts the cells in numeric columns, or all cells if their number differs from `n_columns`.
  [[nodiscard]] CellCounts count_cell_types(const std::vector<Cell>& cells) const {
    CellCounts result;
    for (Index column = 0; column < std::ssize(cells); ++column) {
      if (std::ssize(cells) == layout_.n_columns && !is_numeric_column(n_numbers_[column]))
        continue;
      if (parse_value(cells[column])) {
        ++result.n_numbers;
      } else if (classify_non_number(cells[column].raw) == CellKind::text) {
        ++result.n_words;
      }
    }
    return result;
  }

  [[nodiscard]] bool is_data_row(std::string_view row) const {
    const std::vector<Cell> cells = split_cells(row, layout_.dialect.delimiter);
    return std::ssize(cells) == layout_.n_columns && !row.starts_with("# ") &&
           2 * count_cell_types(cells).n_numbers > n_numeric_;
  }

  /// Returns whether `row` is a data row with optional trailing cells.
  [[nodiscard]] bool is_extended_data_row(std::string_view row) const {
    std::vector<Cell> cells = split_cells(row, layout_.dialect.delimiter);
    if (std::ssize(cells) <= layout_.n_columns || row.starts_with('#')) return false;
    cells.resize(layout_.n_columns);
    return count_cell_types(cells).n_words == 0;
  }

  /// A spreadsheet pads a title with empty cells.
  [[nodiscard]] bool is_title_row(std::string_view row) const {
    const std::vector<Cell> cells = split_cells(row, layout_.dialect.delimiter);
    const auto is_empty = [](const Cell& cell) { return cell.raw.empty(); };
    return n_numeric_ > 1 && cells.size() > 1 && count_cell_types(cells).n_words == 1 &&
           std::all_of(cells.begin() + 1, cells.end(), is_empty);
  }

  [[nodiscard]] bool is_header_row(std::string_view row) const {
    const std::vector<Cell> cells = split_names(row);
    if (std::ssize(cells) != layout_.n_columns || is_title_row(row)) return false;
    const CellCounts counts = count_cell_types(cells);
    return counts.n_words > 0 && counts.n_words >= counts.n_numbers;
  }

  /// Returns whether `row` names more columns than a typical row has. The extra cells are then
  /// optional.
  [[nodiscard]] bool is_extended_header_row(std::string_view row) const {
    const std::vector<Cell> cells = split_cells(row, layout_.dialect.delimiter);
    return layout_.dialect.delimiter != ' ' && layout_.n_columns > 1 &&
           std::ssize(cells) > layout_.n_columns && !row.starts_with('#') &&
           !row.starts_with('%') && row.find_first_of(":=") == std::string_view::npos &&
           count_cell_types(cells).n_words == std::ssize(cells);
  }

  /// Matches a row of dashes, such as the units of dimensionless columns.
  [[nodiscard]] bool is_dash_row(std::string_view row) const {
    return row.find_first_not_of("-,;|\t \"") == std::string_view::npos &&
           std::ssize(split_names(row)) == layout_.n_columns;
  }

  /// Returns whether the first numeric row is a header, such as "gene,1,2,4" or "0,1,2".
  [[nodiscard]] bool is_numeric_header(std::string_view row, std::string_view next_row) const {
    const std::vector<Cell> cells = split_cells(row, layout_.dialect.delimiter);
    const std::vector<Cell> next_cells = split_cells(next_row, layout_.dialect.delimiter);
    const std::string_view first_cell = cells.front().raw;
    if (is_time_name(first_cell) || is_label_name(first_cell)) return true;
    if (first_cell.empty() && n_numbers_.front() == 0 && !next_cells.front().raw.empty())
      return true;
    const auto is_unquoted_number = [&](const Cell& cell) {
      return !cell.is_quoted && parse_value(cell);
    };
    if (!row.contains(',' == layout_.dialect.decimal_mark ? ',' : '\0') &&
        std::ranges::all_of(cells, &Cell::is_quoted) &&
        std::ranges::any_of(next_cells, is_unquoted_number)) {
      return true;
    }
    const Index n_skipped = first_cell.empty() ? 1 : 0;
    // pandas numbers its columns from 0, and R and spreadsheets from 1.
    const Index base =
        std::ssize(cells) > n_skipped && cells[n_skipped].raw == "1" && has_fractions_ ? 1 : 0;
    for (Index column = n_skipped; column < std::ssize(cells); ++column) {
      if (cells[column].raw != std::to_string(base + column - n_skipped)) return false;
    }
    if (std::ssize(cells) < 2 || has_fractions_ || first_cell.empty())
      return std::ssize(cells) >= 2;
    if (std::ssize(cells) < 4) return false;
    throw_input_error(
        "line {} is ambiguous: it may be data or column numbers; specify --header or --no-header",
        layout_.get_line_number(row));
  }

  [[nodiscard]] bool has_numbers() const { return n_numeric_ > 0; }
  [[nodiscard]] bool has_fractions() const { return has_fractions_; }

 private:
  [[nodiscard]] std::optional<double> parse_value(const Cell& cell) const {
    return parse_cell_number(cell.raw, layout_.dialect.decimal_mark);
  }
  [[nodiscard]] bool is_numeric_column(Index n_numbers) const {
    return 3 * n_numbers >= n_sampled_;
  }

  const Layout& layout_;
  std::vector<Index> n_numbers_;
  Index n_sampled_ = 0;
  Index n_numeric_ = 0;
  bool has_fractions_ = false;
};

std::vector<std::string> decode_cells(const Layout& layout, const std::vector<Cell>& cells) {
  std::vector<std::string> texts;
  texts.reserve(cells.size());
  for (const Cell& cell : cells) {
    std::string& text = texts.emplace_back(layout.decode_cell(cell));
    // PhysioNet's tools put names in single quotes.
    if (text.size() > 1 && text.front() == '\'' && text.back() == '\'')
      text = text.substr(1, text.size() - 2);
  }
  return texts;
}

/// A row of names has more distinct cells than a row with a title, groups or units.
Index count_distinct(const std::vector<Cell>& cells) {
  std::set<std::string_view> distinct;
  for (const Cell& cell : cells) distinct.insert(cell.raw);
  return std::ssize(distinct) - distinct.count("");
}

/// The row directly above headerless data may be a header of the wrong width, or a ragged row.
void check_rows_above(const Layout& layout, const HeaderFinder& finder, Index n_above,
                      const ReadOptions& options) {
  const std::string_view row = layout.rows[n_above - 1];
  const std::vector<Cell> cells = split_cells(row, layout.dialect.delimiter);
  const auto [n_numbers, n_words] = finder.count_cell_types(cells);
  if (row.starts_with('#') || row.starts_with('%') || finder.is_title_row(row)) return;
  // Settings, such as "sampling:128".
  const auto is_setting = [](const Cell& cell) {
    return cell.raw.find_first_of(":=") != std::string_view::npos;
  };
  if (n_numbers == 0 && std::ranges::all_of(cells, is_setting)) return;
  if (n_numbers > n_words) layout.throw_ragged_row_error(row);
  const bool may_be_decimals = layout.dialect.delimiter == ',' && layout.n_columns == 2 &&
                               !finder.has_fractions() && !options.delimiter;
  const bool is_separated =
      layout.get_line_number(layout.rows[n_above]) > layout.get_line_number(row) + 1;
  if (is_separated || (cells.size() == 1 && !may_be_decimals)) return;
  throw_input_error(
      "line {} has {}, but the rows below it have {}. If it is a title, use --skip-lines {}; if "
      "commas are decimal marks, specify the delimiter with --delimiter",
      layout.get_line_number(row), format_count(std::ssize(cells), "name"),
      format_count(layout.n_columns, "cell"), layout.get_line_number(row));
}

/// Sets `layout.names` and `layout.units`, and returns the number of rows above the data.
Index find_column_names(Layout& layout, const HeaderFinder& finder, const ReadOptions& options,
                        bool has_optional_cells) {
  const auto& rows = layout.rows;
  auto data =
      std::find_if(rows.begin(), rows.end(), [&](auto row) { return finder.is_data_row(row); });
  auto first_extended_row = data;
  while (first_extended_row != rows.begin() && finder.is_extended_data_row(first_extended_row[-1]))
    --first_extended_row;
  if (has_optional_cells || (first_extended_row != rows.begin() &&
                             finder.is_extended_header_row(first_extended_row[-1]))) {
    data = first_extended_row;
  }
  const bool may_have_header = options.header.value_or(true);
  if (may_have_header && data != rows.end() && data + 1 != rows.end() &&
      std::none_of(rows.begin(), data, [&](auto row) { return finder.is_header_row(row); }) &&
      (options.header.has_value() || finder.is_numeric_header(data[0], data[1]))) {
    layout.names = decode_cells(layout, finder.split_names(*data));
    return data - rows.begin() + 1;
  }
  if (may_have_header && data != rows.begin() && data != rows.end() &&
      finder.is_extended_header_row(data[-1])) {
    layout.names = decode_cells(layout, split_cells(data[-1], layout.dialect.delimiter));
    layout.n_columns = std::ssize(layout.names);
    return data - rows.begin();
  }
  // A comment row supplies the names only if no other row does, as in NumPy's files.
  const auto is_comment = [](std::string_view row) { return row.starts_with("# "); };
  const bool skips_comments = std::any_of(
      rows.begin(), data, [&](auto row) { return !is_comment(row) && finder.is_header_row(row); });
  Index n_above = 0;
  Index max_distinct = 0;
  for (auto row = rows.begin(); row != data && may_have_header; ++row) {
    if (skips_comments && is_comment(*row)) continue;
    const bool follows_names = max_distinct > 0 && n_above == row - rows.begin();
    if (!finder.is_header_row(*row) && !(follows_names && finder.is_dash_row(*row))) continue;
    const std::vector<Cell> cells = finder.split_names(*row);
    n_above = row - rows.begin() + 1;
    if (const Index n_distinct = count_distinct(cells);
        n_distinct + !follows_names > max_distinct) {
      max_distinct = n_distinct;
      layout.names = decode_cells(layout, cells);
      layout.units.clear();
    } else if (follows_names) {
      layout.units = decode_cells(layout, cells);
    }
  }
  if (n_above > 0) return n_above;
  // Rows with too many missing values to classify are treated as data.
  n_above = data - rows.begin();
  while (n_above > 0 && !rows[n_above - 1].starts_with('#') &&
         !finder.is_title_row(rows[n_above - 1]) &&
         std::ssize(split_cells(rows[n_above - 1], layout.dialect.delimiter)) == layout.n_columns) {
    --n_above;
  }
  if (n_above > 0 && n_above < std::ssize(rows)) check_rows_above(layout, finder, n_above, options);
  return n_above;
}

}  // namespace

void find_header(Layout& layout, const std::vector<std::string_view>& sample,
                 const ReadOptions& options, bool has_optional_cells) {
  const HeaderFinder finder(layout, sample);
  if (!finder.has_numbers()) {
    throw_input_error("the table contains no rows of numbers; its last line is {}",
                      quote_excerpt(layout.rows.back()));
  }
  Index n_above = 0;
  if (options.skip_lines && options.header == true) {
    layout.names = decode_cells(layout, finder.split_names(layout.rows.front()));
    if (std::ssize(layout.names) != layout.n_columns)
      layout.throw_ragged_row_error(layout.rows.front());
    n_above = 1;
  } else {
    n_above = find_column_names(layout, finder, options, has_optional_cells);
  }
  if (n_above > (layout.names.empty() ? 0 : 1) && n_above < std::ssize(layout.rows)) {
    layout.notes.push_back(
        std::format("The data starts on line {}.", layout.get_line_number(layout.rows[n_above])));
  }
  layout.rows = layout.rows.subspan(n_above);
}

}  // namespace unmix::table
