#include <algorithm>
#include <cmath>

#include "io/table/table.h"
#include "io/table/write_number.h"
#include "recording/read_block.h"

namespace unmix::table {
namespace {

/// Copies a range of a table's text sequentially, replacing changed cells and escaping formulas.
class TextRewriter {
 public:
  /// Sizes `out` for `n_cells` new quoted numbers, and for one escape character per formula, which
  /// is at least two bytes long.
  TextRewriter(std::string_view part, Index n_cells, Dialect dialect, std::string& out)
      : input_cursor_(part.data()), dialect_(dialect), out_(out) {
    out.resize(part.size() + part.size() / 2 + n_cells * (kNumberBufferSize + 2));
    output_cursor_ = out.data();
  }

  void finish_output() { out_.resize(output_cursor_ - out_.data()); }

  /// Copies through the end of `row`, replacing the cells where `values` differs from `old_values`.
  void copy_row(std::string_view row, std::span<const double> old_values, const double* values) {
    copy_non_data_rows(row.data());
    CellReader reader(row, dialect_.delimiter);
    for (std::size_t column = 0; column < old_values.size(); ++column) {
      const Cell cell = reader.read_cell();
      if (std::isnan(old_values[column]) && std::isnan(values[column])) {
        escape_formula(cell);
      } else if (values[column] != old_values[column]) {
        replace_cell(cell, values[column]);
      }
    }
    copy_text_until(row.data() + row.size());
  }

  /// Copies non-data rows: titles, the header, comments and totals.
  void copy_non_data_rows(const char* end) {
    if (end - input_cursor_ > 2) {
      for_each_row({input_cursor_, end}, [&](std::string_view row) {
        for (const Cell& cell : split_cells(row, dialect_.delimiter)) escape_formula(cell);
      });
    }
    copy_text_until(end);
  }

 private:
  void copy_text_until(const char* end) {
    // Fast path: usually only a single delimiter remains to be copied.
    if (end - input_cursor_ == 1) {
      *output_cursor_++ = *input_cursor_;
    } else if (end != input_cursor_) {
      output_cursor_ = std::copy(input_cursor_, end, output_cursor_);
    }
    input_cursor_ = end;
  }

  void replace_cell(const Cell& cell, double value) {
    copy_text_until(cell.raw.data());
    const bool needs_quotes = !cell.is_quoted && dialect_.decimal_mark == dialect_.delimiter;
    if (needs_quotes) *output_cursor_++ = '"';
    output_cursor_ = write_number(output_cursor_, value, dialect_.decimal_mark);
    if (needs_quotes) *output_cursor_++ = '"';
    input_cursor_ += cell.raw.size();
  }

  void escape_formula(const Cell& cell) {
    if (!is_formula(cell.raw)) return;
    copy_text_until(cell.raw.data());
    *output_cursor_++ = '\'';
  }

  const char* input_cursor_;
  Dialect dialect_;
  std::string& out_;
  char* output_cursor_ = nullptr;
};

/// Numeric names are quoted, so that the header is not read back as data.
std::string format_header(const Content& content, char delimiter) {
  std::vector<std::string> names;
  names.reserve(content.columns.size() + content.values->n_channels());
  for (const TextColumn& column : content.columns) names.push_back(column.name);
  for (const Channel& channel : content.values->info().channels) names.push_back(channel.name);
  if (std::ranges::all_of(names, &std::string::empty)) return "";
  const bool has_numbers = std::ranges::any_of(
      names, [](const auto& name) { return parse_cell_number(name, '.').has_value(); });
  std::string header;
  for (const std::string& name : names) {
    const std::string cell = escape_cell(name, delimiter);
    header += (has_numbers && !cell.starts_with('"') ? '"' + cell + '"' : cell) + delimiter;
  }
  header.back() = '\n';
  return header;
}

}  // namespace

void rewrite_table_file(const Layout& layout, const Grid& grid, const CellUpdater& update_cells,
                        const Destination& destination) {
  const Index n_columns = layout.n_columns;
  const Chunks blocks(std::ssize(layout.rows), std::max<Index>(1, (1 << 14) / n_columns));
  // A block ends with its last row. The first and last blocks also include the text outside the
  // data rows.
  const auto get_block_start = [&](Index block) {
    if (block == 0) return layout.text.view.data();
    return std::to_address(block == blocks.size() ? layout.text.view.end()
                                                  : layout.rows[blocks[block].begin - 1].end());
  };
  OutputFile& file = destination.outputs.create(destination.path);
  write_blocks(file, blocks.size(), destination.execution, [&](Index index, std::string& text) {
    const Range rows = blocks[index];
    const Rows<double> old_values = grid.values.get_rows().rows(rows.begin, rows.size());
    std::vector<double> values(old_values.data, old_values.data + rows.size() * n_columns);
    update_cells(rows, {values.data(), rows.size(), n_columns, n_columns});

    TextRewriter rewriter({get_block_start(index), get_block_start(index + 1)}, std::ssize(values),
                          layout.dialect, text);
    for (Index row = 0; row < rows.size(); ++row) {
      rewriter.copy_row(layout.rows[rows.begin + row],
                        {old_values.row(row), old_values.row(row) + n_columns},
                        &values[row * n_columns]);
    }
    rewriter.copy_non_data_rows(get_block_start(index + 1));
    rewriter.finish_output();
  });
}

void write_table_file(const Content& content, const Destination& destination) {
  const bool is_csv = destination.path == "-" || get_extension(destination.path) == ".csv";
  const char delimiter = is_csv ? ',' : '\t';
  const Recording& values = *content.values;
  OutputFile& file = destination.outputs.create(destination.path);
  file.write(format_header(content, delimiter));
  const Chunks blocks(values.n_samples(), compute_block_length(4 * values.n_channels()));
  write_blocks(file, blocks.size(), destination.execution, [&](Index index, std::string& text) {
    const ReadBlock block(values, blocks[index]);
    std::string numbers(values.n_channels() * kNumberBufferSize, '\0');
    for (Index sample = 0; sample < blocks[index].size(); ++sample) {
      for (const TextColumn& column : content.columns) {
        text += escape_cell(column.text(blocks[index].begin + sample), delimiter);
        text += delimiter;
      }
      char* end = numbers.data();
      for (Index channel = 0; channel < values.n_channels(); ++channel) {
        end = write_number(end, block.at(channel, sample), '.');
        *end++ = delimiter;
      }
      text.append(numbers.data(), end - numbers.data()).back() = '\n';
    }
  });
}

}  // namespace unmix::table
