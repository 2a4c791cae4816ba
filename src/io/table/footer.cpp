// Removes trailing table rows that are not data.
#include <algorithm>
#include <format>

#include "io/table/table.h"
#include "io/text.h"

namespace unmix::table {
namespace {

bool is_statistic_name(const Cell& cell) {
  if (cell.raw.size() > 24) return false;
  std::string word = to_lower_case(cell.raw);
  std::erase_if(word, [](char byte) { return std::string_view(" .:_").find(byte) < 4; });
  return is_one_of(
      word,
      "total totals grandtotal subtotal sum mean average avg median mode stdev stdevs "
      "stdevp stddev std sd standarddeviation sem se stderr standarderror var variance "
      "cv min minimum max maximum range count n 25% 50% 75% summe mittelwert moyenne");
}

}  // namespace

void drop_incomplete_row(Layout& layout) {
  const std::string_view row = layout.rows.back();
  const bool has_line_end =
      row.data() + row.size() != layout.text.view.data() + layout.text.view.size();
  const Index width = std::ssize(split_cells(row, layout.dialect.delimiter));
  if (has_line_end || layout.rows.size() < 3 || width >= layout.required_column_count) return;
  layout.warnings.push_back(
      std::format("The file is truncated: its last line, {}, has {} of {} cells, and is not read.",
                  layout.get_line_number(row), width, layout.required_column_count));
  layout.rows = layout.rows.first(layout.rows.size() - 1);
}

void drop_summary_rows(Layout& layout) {
  constexpr std::size_t kMaxSummaryRows = 16;
  const auto is_summary = [&](std::string_view row) {
    return std::ranges::any_of(split_cells(row, layout.dialect.delimiter), is_statistic_name);
  };
  const auto& rows = layout.rows;
  std::size_t count = rows.size();
  while (count > 2 && rows.size() - count < kMaxSummaryRows && is_summary(rows[count - 1])) --count;
  // If data rows contain such a word too, it is an ordinary label.
  if (count == rows.size() || std::ranges::any_of(sample_rows(rows.first(count)), is_summary))
    return;
  const Index first_line = layout.get_line_number(rows[count]);
  layout.notes.push_back(
      count + 1 == rows.size()
          ? std::format("Line {} is a summary row, and is not read as data.", first_line)
          : std::format("Lines {} to {} are summary rows, and are not read as data.", first_line,
                        layout.get_line_number(rows.back())));
  layout.rows = rows.first(count);
}

}  // namespace unmix::table
