// Delimited text is read in three steps: find the rows and their dialect, find the header, and
// parse the cells. docs/formats.md gives the rules.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/buffer.h"
#include "io/recording_file.h"
#include "io/table/cells.h"

namespace unmix::table {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// The structure of a table's text: dialect, header and data rows.
struct Layout {
  /// UTF-8.
  Bytes text;
  Dialect dialect;
  Index n_columns = 0;
  /// Cells after this many columns are optional.
  Index required_column_count = 0;
  /// Empty if there is no header.
  std::vector<std::string> names;
  std::vector<std::string> units;
  /// The rows of data, without their line ends.
  std::span<std::string_view> rows;
  Buffer<std::string_view> row_memory;
  /// Whether any row starts with "#".
  bool has_comments = false;
  std::vector<std::string> notes;
  std::vector<std::string> warnings;

  /// Returns the 1-based line number on which `part`, a view into `text`, starts.
  [[nodiscard]] Index get_line_number(std::string_view part) const;
  /// Throws `InputError` if `cell` is not valid UTF-8.
  [[nodiscard]] std::string decode_cell(const Cell& cell) const;
  [[noreturn]] void throw_ragged_row_error(std::string_view row) const;
};

char detect_newline(std::string_view text);

/// Calls `callback` with each non-blank row. A quoted cell may contain line breaks.
void for_each_row(std::string_view text, const std::function<void(std::string_view)>& callback);

/// Sets `layout.rows` to the non-blank rows of `text`, in parallel.
void find_rows(std::string_view text, Layout& layout, const Execution& execution);

/// Returns an evenly distributed subset of `rows`, for dialect detection.
std::vector<std::string_view> sample_rows(std::span<const std::string_view> rows);

char find_delimiter(const std::vector<std::string_view>& sample);
char find_decimal_mark(const Layout& layout, const std::vector<std::string_view>& sample);

/// Moves the title, the header and the units out of `layout.rows`.
void find_header(Layout& layout, const std::vector<std::string_view>& sample,
                 const ReadOptions& options, bool has_optional_cells);

/// These remove trailing rows from `layout.rows`: an incomplete last row from an interrupted
/// recorder, and summary rows such as "Mean".
void drop_incomplete_row(Layout& layout);
void drop_summary_rows(Layout& layout);

Layout find_layout(const FileSource& source);

/// Counts of the non-numeric cells in one column.
struct ColumnStatistics {
  Index n_missing = 0;
  Index n_texts = 0;
  /// The first cell that is malformed or text.
  std::string_view first_invalid_cell{};
};

struct Grid {
  /// Has the shape of the table. Non-numeric cells are NaN.
  Buffer<double> values;
  std::vector<ColumnStatistics> columns;
};

Grid parse_cells(const Layout& layout, const Execution& execution);

/// Return whether a column name denotes times or row numbers, or labels.
bool is_time_name(std::string_view name);
bool is_label_name(std::string_view name);
/// For a time or label column: returns whether `name` denotes a row identifier.
bool is_identifier_name(std::string_view name);

/// Adds one channel per column to `file`, and sets its sampling rate and breaks from a time column.
void infer_channels_from_columns(const Layout& layout, const Grid& grid, bool transposed,
                                 RecordingFile& file);

/// The same for a table with one channel per row. `samples` is the range of numeric columns.
void infer_channels_from_rows(const Layout& layout, const Grid& grid, Range samples,
                              RecordingFile& file);

/// The same for the named columns of an array.
void classify_array_columns(RecordingFile& file);

/// Metadata that instruments write above the data.
struct Preamble {
  double sampling_rate = 0;
  /// For a table without a header: the column names, and the number of EEG columns.
  std::vector<std::string> names{};
  Index eeg_channel_count = 0;
};

Preamble parse_preamble(const Layout& layout);

/// Receives a copy of the grid's `rows` in `cells`, and overwrites the values to change.
using CellUpdater = std::function<void(Range rows, Rows<double> cells)>;

/// Writes a copy of the text with the cells that `update_cells` changes replaced.
void rewrite_table_file(const Layout& layout, const Grid& grid, const CellUpdater& update_cells,
                        const Destination& destination);

void write_table_file(const Content& content, const Destination& destination);

}  // namespace unmix::table
