#include <algorithm>
#include <cctype>
#include <format>
#include <map>

#include "io/table/table.h"
#include "io/text.h"

namespace unmix::table {
namespace {

Bytes convert_to_utf8(const FileSource& source) {
  const std::string& encoding = source.options.encoding;
  if (to_lower_case(encoding) == "utf-8") return source.bytes;
  const auto text = decode_text(source.bytes.view, encoding);
  if (!text) throw_input_error("the file is not valid {} text", encoding);
  // The byte order mark lets a spreadsheet detect that a copy of this file is UTF-8.
  return Bytes::from_string(
      text->starts_with(kByteOrderMark) ? *text : std::format("{}{}", kByteOrderMark, *text));
}

void check_not_binary(std::string_view text, const std::filesystem::path& path) {
  const std::string_view start = text.substr(0, 4096);
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) {
    throw_input_error("the file is not UTF-8 text; read it with --encoding utf-16");
  }
  const std::string extension = get_extension(path);
  if (extension == ".eeg" || extension == ".vmrk" || extension == ".fdt") {
    throw_input_error("the file is one part of a recording; pass its {} file instead",
                      extension == ".fdt" ? ".set" : ".vhdr");
  }
  const auto is_control = [](unsigned char byte) { return byte < '\t'; };
  if (50 * std::ranges::count_if(start, is_control) > std::ssize(start)) {
    throw_input_error(
        "the file is not text, and its binary format is not supported. Save a spreadsheet as CSV, "
        "and extract an archive first");
  }
}

/// Returns the most common cell count in `sample`. Later rows win a tie.
Index find_modal_width(const std::vector<std::string_view>& sample, char delimiter) {
  std::map<Index, Index> n_rows;
  Index modal_width = 0;
  for (const std::string_view row : sample) {
    const Index width = std::ssize(split_cells(row, delimiter));
    if (++n_rows[width] >= n_rows[modal_width]) modal_width = width;
  }
  return modal_width;
}

/// Returns whether `text` parses both as a decimal and as an integer with thousands separators.
bool is_ambiguous_number(std::string_view text) {
  const auto as_point = parse_cell_number(text, '.');
  const auto as_comma = parse_cell_number(text, ',');
  return as_point && as_comma && text.find_first_of(",.") != std::string_view::npos;
}

/// Returns whether `cells` may result from splitting numbers at commas that are thousands
/// separators.
bool may_have_split_thousands(const std::vector<Cell>& cells) {
  const auto is_split = [](const Cell& left, const Cell& right) {
    const std::string_view group = right.raw.substr(0, right.raw.find('.'));
    return left.raw.size() <= 4 && to_number<int>(left.raw) && group.size() == 3 &&
           group.find_first_not_of("0123456789") == std::string_view::npos &&
           right.raw.data() == left.raw.data() + left.raw.size() + 1;
  };
  return std::ranges::adjacent_find(cells, is_split) != cells.end();
}

/// Returns the two row widths of a table in which some rows have extra trailing cells, for example
/// from a lower-rate sensor. Returns `std::nullopt` if the rows could be ragged for another reason.
std::optional<Range> find_optional_cells(const std::vector<std::string_view>& sample,
                                         char delimiter) {
  constexpr Index kMinRows = 5;
  if (delimiter == ' ') return std::nullopt;
  std::map<Index, std::vector<std::vector<Cell>>> rows_by_width;
  for (const std::string_view row : sample) {
    std::vector<Cell> cells = split_cells(row, delimiter);
    const auto is_fraction = [](const Cell& cell) {
      return cell.raw.contains('.') && parse_cell_number(cell.raw, '.');
    };
    const auto is_number = [](const Cell& cell) {
      return parse_cell_number(cell.raw, '.').has_value();
    };
    if (2 * std::ranges::count_if(cells, is_number) <= std::ssize(cells)) continue;
    // Without a point, a comma may be a decimal mark.
    if (delimiter == ',' && std::ranges::none_of(cells, is_fraction)) continue;
    rows_by_width[std::ssize(cells)].push_back(std::move(cells));
  }
  std::erase_if(rows_by_width,
                [](const auto& entry) { return std::ssize(entry.second) < kMinRows; });
  if (rows_by_width.size() != 2) return std::nullopt;
  const auto& [max_width, long_rows] = *rows_by_width.rbegin();
  if (delimiter == ',' && std::ranges::all_of(long_rows, may_have_split_thousands))
    return std::nullopt;
  return Range{rows_by_width.begin()->first, max_width};
}

/// Returns the rows from the first data-like row on, so that a long preamble does not determine the
/// dialect.
std::span<const std::string_view> skip_long_preamble(std::span<const std::string_view> rows) {
  constexpr Index kMinPreambleRows = 20;
  constexpr Index kMinDataRows = 5;
  const auto is_mostly_digits = [](std::string_view row) {
    return std::ranges::count_if(row, [](unsigned char byte) { return std::isdigit(byte); }) >
           std::ranges::count_if(row, [](unsigned char byte) { return std::isalpha(byte); });
  };
  if (std::ssize(rows) < kMinDataRows ||
      !std::ranges::all_of(rows.last(kMinDataRows), is_mostly_digits))
    return rows;
  const Index first = std::ranges::find_if(rows, is_mostly_digits) - rows.begin();
  return first < kMinPreambleRows ? rows : rows.subspan(first);
}

}  // namespace

Index Layout::get_line_number(std::string_view part) const {
  return 1 + std::count(text.view.data(), part.data(), detect_newline(text.view));
}

std::string Layout::decode_cell(const Cell& cell) const {
  std::string result = cell.get_text();
  const auto is_ascii = [](char byte) { return (byte & 0x80) == 0; };
  if (!std::ranges::all_of(result, is_ascii) && !decode_text(result, "UTF-8")) {
    throw_input_error(
        "line {} is not UTF-8 text; specify its encoding, such as --encoding windows-1252",
        get_line_number(cell.raw));
  }
  return result;
}

void Layout::throw_ragged_row_error(std::string_view row) const {
  const Index width = std::ssize(split_cells(row, dialect.delimiter));
  const bool is_last = row.data() + row.size() == text.view.data() + text.view.size();
  throw_input_error("line {} has {}, where the other rows have {}{}", get_line_number(row),
                    format_count(width, "cell"), n_columns,
                    is_last && width < n_columns ? "; the file appears to be truncated" : "");
}

std::vector<std::string_view> sample_rows(std::span<const std::string_view> rows) {
  constexpr std::size_t kMaxSampleRows = 200;
  constexpr std::size_t kTargetSampleBytes = 1 << 17;
  if (rows.empty()) return {};
  const std::size_t row_size = (rows.back().end() - rows.front().begin()) / rows.size() + 1;
  const std::size_t count = std::min(
      rows.size(), std::clamp<std::size_t>(kTargetSampleBytes / row_size, 5, kMaxSampleRows));
  std::vector<std::string_view> sample;
  for (std::size_t index = 1; index <= count; ++index) {
    // The offset avoids aliasing with rows that differ periodically.
    const std::size_t offset = index < count ? index * index % (rows.size() / count) : 0;
    sample.push_back(rows[index * rows.size() / count - 1 - offset]);
  }
  return sample;
}

char find_delimiter(const std::vector<std::string_view>& sample) {
  char fallback_delimiter = ',';
  // A comma may be a decimal mark, so it has the lowest priority. It is the delimiter if it remains
  // in a non-numeric cell.
  for (const char delimiter : {'\t', ';', '|', ' '}) {
    const auto is_valid_split = [&](std::string_view row) {
      if (!row.contains(delimiter) && (delimiter != ' ' || !row.contains('\t'))) return false;
      const std::vector<Cell> cells = split_cells(row, delimiter);
      const auto is_number = [](const Cell& cell) {
        return parse_cell_number(cell.raw, '.') || parse_cell_number(cell.raw, ',');
      };
      const auto contains_comma = [&](const Cell& cell) {
        return !cell.is_quoted && !is_number(cell) &&
               (delimiter == ' ' ? cell.raw.contains(',') : cell.raw.ends_with(','));
      };
      return cells.size() > 1 && std::ranges::any_of(cells, is_number) &&
             std::ranges::none_of(cells, contains_comma);
    };
    const Index n_valid_splits = std::ranges::count_if(sample, is_valid_split);
    if (2 * n_valid_splits >= std::ssize(sample)) return delimiter;
    if (n_valid_splits > 0 && fallback_delimiter == ',') fallback_delimiter = delimiter;
  }
  // Most rows of a short table may be title rows, but a comma-separated table has commas in its
  // last row.
  return sample.back().contains(',') ? ',' : fallback_delimiter;
}

char find_decimal_mark(const Layout& layout, const std::vector<std::string_view>& sample) {
  Index point_vote_margin = 0;
  std::string_view ambiguous;
  for (const std::string_view row : sample) {
    for (const Cell& cell : split_cells(row, layout.dialect.delimiter)) {
      point_vote_margin += parse_cell_number(cell.raw, '.').has_value() -
                           parse_cell_number(cell.raw, ',').has_value();
      // Locales that delimit with semicolons also use periods as thousands separators.
      const bool may_have_separator = cell.raw.contains(',') || layout.dialect.delimiter == ';';
      if (ambiguous.empty() && may_have_separator && is_ambiguous_number(cell.raw))
        ambiguous = cell.raw;
    }
  }
  if (point_vote_margin == 0 && !ambiguous.empty()) {
    throw_input_error(
        "line {}: {} may have a decimal mark or a thousands separator; specify the decimal mark "
        "with --decimal point or --decimal comma",
        layout.get_line_number(ambiguous), quote_excerpt(ambiguous));
  }
  return point_vote_margin < 0 ? ',' : '.';
}

Layout find_layout(const FileSource& source) {
  const ReadOptions& options = source.options;
  Layout layout;
  layout.text = convert_to_utf8(source);
  std::string_view text = layout.text.view;
  check_not_binary(text, source.path);
  const char newline = detect_newline(text);
  for (Index line = 0; line < options.skip_lines.value_or(0) && !text.empty(); ++line) {
    text.remove_prefix(std::min(text.find(newline), text.size() - 1) + 1);
  }
  find_rows(text, layout, options.execution);
  std::optional<char> delimiter = options.delimiter;
  // Excel's hint, such as "sep=;".
  if (auto& rows = layout.rows;
      !rows.empty() && rows[0].size() == 5 && rows[0].starts_with("sep=")) {
    delimiter = delimiter.value_or(rows[0].back());
    rows = rows.subspan(1);
  }
  if (layout.rows.empty()) throw_input_error("the table contains no rows");

  const std::vector<std::string_view> sample = sample_rows(skip_long_preamble(layout.rows));
  Dialect& dialect = layout.dialect;
  dialect.delimiter = delimiter ? *delimiter : find_delimiter(sample);
  dialect.decimal_mark =
      options.decimal_mark ? *options.decimal_mark : find_decimal_mark(layout, sample);
  layout.n_columns = find_modal_width(sample, dialect.delimiter);
  const auto optional_cells =
      options.transpose ? std::nullopt : find_optional_cells(sample, dialect.delimiter);
  if (optional_cells) layout.n_columns = optional_cells->begin;
  layout.required_column_count = layout.n_columns;
  find_header(layout, sample, options, optional_cells.has_value());
  if (optional_cells && layout.names.empty()) layout.n_columns = optional_cells->end;
  if (!options.transpose) check_channel_count(layout.n_columns);
  if (layout.has_comments) {
    const auto is_comment = [](std::string_view row) { return row.starts_with("# "); };
    layout.rows = {layout.rows.begin(),
                   std::remove_if(layout.rows.begin(), layout.rows.end(), is_comment)};
  }
  if (layout.rows.empty()) throw_input_error("the table contains no rows of numbers");
  if (!options.transpose) drop_incomplete_row(layout);
  drop_summary_rows(layout);
  return layout;
}

}  // namespace unmix::table
