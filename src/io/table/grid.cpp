// Parses the cells of a table into numbers.
#include <algorithm>
#include <limits>

#include "core/thread_pool.h"
#include "io/table/table.h"
#include "recording/read_block.h"

namespace unmix::table {
namespace {

void record_invalid_cell(ColumnStatistics& statistics, std::string_view cell) {
  if (cell.empty()) return;
  if (statistics.first_invalid_cell.empty() || cell.data() < statistics.first_invalid_cell.data())
    statistics.first_invalid_cell = cell;
}

double parse_cell(std::string_view cell, char decimal_mark, ColumnStatistics& statistics) {
  if (const auto value = parse_cell_number(cell, decimal_mark)) return *value;
  const CellKind kind = classify_non_number(cell);
  statistics.n_missing += kind == CellKind::missing;
  statistics.n_texts += kind == CellKind::text;
  if (kind != CellKind::missing) record_invalid_cell(statistics, cell);
  return std::numeric_limits<double>::quiet_NaN();
}

void parse_row(const Layout& layout, std::string_view row, double* values,
               ColumnStatistics* column_statistics) {
  const auto [delimiter, decimal_mark] = layout.dialect;
  const bool can_use_fast_path =
      decimal_mark != delimiter && layout.text.view.end() - row.end() >= kMaxLookahead;
  CellReader reader(row, delimiter);
  for (Index column = 0; column < layout.n_columns; ++column) {
    if (reader.is_done() && column < layout.required_column_count)
      layout.throw_ragged_row_error(row);
    if (can_use_fast_path && !reader.is_done() &&
        reader.try_read_number(decimal_mark, values[column]))
      continue;
    values[column] = parse_cell(reader.read_cell().raw, decimal_mark, column_statistics[column]);
  }
  while (!reader.is_done()) {
    if (!reader.read_cell().raw.empty()) layout.throw_ragged_row_error(row);
  }
}

}  // namespace

Grid parse_cells(const Layout& layout, const Execution& execution) {
  // Each required cell occupies at least one byte. This check keeps a small file with short rows
  // from causing a huge allocation.
  const Index n_rows = std::ssize(layout.rows);
  if (n_rows >
      (layout.text.size() + 1) / std::max(layout.required_column_count, layout.n_columns / 4)) {
    layout.throw_ragged_row_error(
        *std::ranges::min_element(layout.rows, {}, &std::string_view::size));
  }
  Grid grid{Buffer<double>(n_rows, layout.n_columns, layout.n_columns),
            std::vector<ColumnStatistics>(layout.n_columns)};
  const Chunks blocks(n_rows, std::max<Index>(1, (1 << 15) / layout.n_columns));
  ThreadPool thread_pool(execution);
  std::vector<std::vector<ColumnStatistics>> tallies(thread_pool.size());
  thread_pool.run_tasks(blocks.size(), [&](Index index, int worker) {
    tallies[worker].resize(layout.n_columns);
    for (Index row = blocks[index].begin; row < blocks[index].end; ++row) {
      parse_row(layout, layout.rows[row], grid.values.get_rows().row(row), tallies[worker].data());
    }
  });
  for (const std::vector<ColumnStatistics>& part : tallies) {
    for (std::size_t column = 0; column < part.size(); ++column) {
      ColumnStatistics& total = grid.columns[column];
      total.n_missing += part[column].n_missing;
      total.n_texts += part[column].n_texts;
      record_invalid_cell(total, part[column].first_invalid_cell);
    }
  }
  return grid;
}

}  // namespace unmix::table
