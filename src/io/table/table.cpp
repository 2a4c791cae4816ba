// Exposes a delimited text table as a recording.
#include "io/table/table.h"

#include <algorithm>
#include <format>

#include "io/text.h"
#include "recording/read_block.h"
#include "recording/wrappers.h"

namespace unmix {
namespace table {
namespace {

class File final : public RecordingFile {
 public:
  explicit File(const FileSource& source) : transposed_(source.options.transpose) {
    auto parsed = std::make_shared<ParsedTable>(ParsedTable{find_layout(source), {}});
    parsed->grid = parse_cells(parsed->get_layout, source.options.execution);
    parsed_ = std::move(parsed);
    notes = get_layout().notes;
    warnings = get_layout().warnings;
    infer_channels_from_columns(get_layout(), parsed_->grid, transposed_, *this);
    transposed_ ? map_rows_to_channels() : map_columns_to_channels();
  }

  /// Only the columns in `channels` must be numeric.
  [[nodiscard]] RecordingPtr get_recording(const std::vector<Index>& channels) const override {
    for (const Index channel : transposed_ ? std::vector<Index>{} : channels) {
      check_numeric_column(channel, info.source_name.empty() ? "" : info.source_name + ": ");
    }
    return RecordingFile::get_recording(channels);
  }

  [[nodiscard]] TextColumn get_text_column(Index channel) const override {
    if (transposed_) {
      const auto cells = std::make_shared<std::vector<Cell>>(
          split_cells(get_layout().rows[channel], get_layout().dialect.delimiter));
      return {info.channels[channel].name, [=, this](Index sample) {
                return get_output_text((*cells)[first_sample_ + sample]);
              }};
    }
    return {info.channels[channel].name, [=, this](Index sample) {
              CellReader reader(get_layout().rows[sample], get_layout().dialect.delimiter);
              for (Index column = 0; column < channel; ++column) reader.read_cell();
              return get_output_text(reader.read_cell());
            }};
  }

  [[nodiscard]] std::vector<Index> find_empty_rows() const override {
    std::vector<Index> samples;
    const auto& rows = get_layout().rows;
    for (Index row = 1; row < std::ssize(rows) && !transposed_; ++row) {
      const std::string_view gap(rows[row - 1].data() + rows[row - 1].size(), rows[row].data());
      if (gap.size() <= 2 || get_layout().dialect.delimiter == ' ') continue;
      for (const std::string_view line : split_string(gap, detect_newline(gap))) {
        const bool has_cells = line.contains(get_layout().dialect.delimiter);
        if (has_cells && !line.starts_with('#')) samples.push_back(row);
      }
    }
    return samples;
  }

  void rewrite(const ChannelUpdate& change, const Destination& destination) const override {
    const CellUpdater update_cells = !change.values ? [](Range, Rows<double>) {}
                                     : transposed_  ? make_row_updater(change)
                                                    : make_column_updater(change);
    table::rewrite_table_file(get_layout(), parsed_->grid, update_cells, destination);
  }

 private:
  struct ParsedTable {
    Layout get_layout;
    Grid grid;
  };

  [[nodiscard]] const Layout& get_layout() const { return parsed_->get_layout; }

  [[nodiscard]] static CellUpdater make_column_updater(const ChannelUpdate& change) {
    return [&change](Range rows, Rows<double> cells) {
      const Index end = std::clamp(change.values->n_samples(), rows.begin, rows.end);
      const ReadBlock block(*change.values, {rows.begin, end});
      for (Index row = 0; row < end - rows.begin; ++row) {
        for (Index k = 0; k < std::ssize(change.channels); ++k) {
          cells.row(row)[change.channels[k]] = block.at(k, row);
        }
      }
    };
  }

  [[nodiscard]] CellUpdater make_row_updater(const ChannelUpdate& change) const {
    const Index n_samples = change.values->n_samples();
    const auto block = std::make_shared<ReadBlock>(*change.values, Range{0, n_samples});
    return [=, this, &change](Range rows, Rows<double> cells) {
      for (Index k = 0; k < std::ssize(change.channels); ++k) {
        const Index row = change.channels[k];
        if (row < rows.begin || row >= rows.end) continue;
        std::copy_n(block->rows().row(k), n_samples, cells.row(row - rows.begin) + first_sample_);
      }
    };
  }

  /// Converts decimal commas, because the output table uses decimal points.
  [[nodiscard]] std::string get_output_text(const Cell& cell) const {
    const auto value =
        get_layout().dialect.decimal_mark == ',' ? parse_cell_number(cell.raw, ',') : std::nullopt;
    const bool has_comma = cell.raw.contains(',');
    return value && has_comma ? format_decimal(*value) : get_layout().decode_cell(cell);
  }

  [[nodiscard]] std::string describe_column(Index column) const {
    const bool is_named = !get_layout().names.empty() && !get_layout().names[column].empty();
    return is_named ? quote_excerpt(get_layout().names[column])
                    : std::format("{} (0-based)", column);
  }

  void check_numeric_column(Index column, std::string_view message_prefix) const {
    const std::string_view invalid_cell = parsed_->grid.columns[column].first_invalid_cell;
    if (invalid_cell.empty()) return;
    throw_input_error(
        "{}line {}, column {}: {} is not a number. Correct the value, or omit the column with "
        "--exclude",
        message_prefix, get_layout().get_line_number(invalid_cell), describe_column(column),
        quote_excerpt(invalid_cell));
  }

  void map_columns_to_channels() {
    const Rows<double> values = parsed_->grid.values.get_rows();
    const auto shape =
        ArrayLayout::interleaved(ValueType::float64, values.n_rows, values.n_columns);
    const RecordingPtr array = array_recording(values.data, shape, {}, parsed_);
    array_ = make_recording(
        info, [array](Index first, Rows<double> out) { array->read(first, out); },
        [parsed = parsed_](Index sample) {
          return std::format("line {}",
                             parsed->get_layout.get_line_number(parsed->get_layout.rows[sample]));
        });
  }

  /// The samples are the columns between the leading and the trailing label columns.
  void map_rows_to_channels() {
    const auto is_sample = [](const Channel& column) { return column.type != ChannelType::label; };
    const auto first = std::ranges::find_if(info.channels, is_sample);
    const auto end = std::find_if(info.channels.rbegin(), info.channels.rend(), is_sample).base();
    if (first >= end) throw_input_error("the table contains no columns of numbers");
    first_sample_ = first - info.channels.begin();
    const Range samples{first_sample_, end - info.channels.begin()};
    for (Index column = samples.begin; column < samples.end; ++column)
      check_numeric_column(column, "");
    infer_channels_from_rows(get_layout(), parsed_->grid, samples, *this);
    const auto read_samples = [parsed = parsed_, samples](Index start, Rows<double> out) {
      copy_rows(parsed->grid.values.get_rows().slice_columns(samples.begin + start, out.n_columns),
                out);
    };
    array_ = make_recording(info, read_samples, [samples](Index sample) {
      return std::format("column {} (0-based)", samples.begin + sample);
    });
  }

  bool transposed_;
  std::shared_ptr<const ParsedTable> parsed_;
  /// For a transposed table: the column index of the first sample.
  Index first_sample_ = 0;
};

std::unique_ptr<RecordingFile> open_table_file(const FileSource& source) {
  return std::make_unique<File>(source);
}

}  // namespace
}  // namespace table

Format make_table_format() {
  return {.name = "table",
          .extensions = {".csv", ".tsv", ".tab", ".txt", ".dat"},
          .open = table::open_table_file,
          .write = table::write_table_file,
          .needs_sampling_rate = false};
}

}  // namespace unmix
