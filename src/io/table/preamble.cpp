// Settings in the lines above a table's data, such as "%Sample Rate = 250.0 Hz".
#include <algorithm>
#include <cmath>

#include "io/table/table.h"
#include "io/text.h"

namespace unmix::table {
namespace {

constexpr std::size_t kMaxPreambleBytes = 1 << 16;

struct Setting {
  /// The letters before the colon or equals sign, in lower case.
  std::string key;
  std::string_view value;
};

/// A line may contain several comma-separated settings, and a value may be in the cell after its
/// key.
std::vector<Setting> split_settings(std::string_view line) {
  std::vector<Setting> settings;
  for (std::size_t position = 0;
       (position = line.find_first_of(":=", position)) != std::string_view::npos; ++position) {
    const std::size_t start = line.find_last_of(",;\t", position) + 1;
    std::string key =
        to_lower_case(line.substr(start, std::min<std::size_t>(position - start, 64)));
    std::erase_if(key, [](char byte) { return byte < 'a' || byte > 'z'; });
    std::string_view value =
        line.substr(std::min(line.find_first_not_of(" \t,;\"", position + 1), line.size()));
    settings.push_back(
        {std::move(key), trim_whitespace(value.substr(0, value.find_first_of(",;\t\"")))});
  }
  return settings;
}

/// Parses "250.0 Hz", "1 kHz" or "eeg_128". Returns 0 for any other `value`.
double parse_rate(std::string_view value) {
  const std::string text = to_lower_case(value.substr(value.starts_with("eeg_") ? 4 : 0));
  const std::size_t end = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::string_view unit = trim_whitespace(std::string_view(text).substr(end));
  const double factor = unit == "khz" ? 1e3 : unit.empty() || is_one_of(unit, "hz sps") ? 1 : 0;
  const double rate = factor * to_number<double>(text.substr(0, end)).value_or(0);
  return std::isnormal(rate) ? rate : 0;
}

}  // namespace

Preamble parse_preamble(const Layout& layout) {
  const std::string_view text =
      std::string_view(layout.text.view.data(), layout.rows.front().data())
          .substr(0, kMaxPreambleBytes);
  const bool mentions_eeg = to_lower_case(text).contains("eeg");
  Preamble preamble;
  for_each_row(text, [&](std::string_view line) {
    for (const auto& [key, value] : split_settings(line.substr(0, 4096))) {
      const std::string_view stem =
          std::string_view(key).substr(0, key.size() - (key.ends_with("hz") ? 2 : 0));
      if (is_one_of(stem,
                    "fs srate sfreq sampling samplerate samplingrate samplefrequency "
                    "samplingfrequency")) {
        preamble.sampling_rate = parse_rate(value);
      } else if (key == "numberofchannels" && mentions_eeg) {
        preamble.eeg_channel_count = to_number<Index>(value).value_or(0);
      } else if (key == "labels") {
        preamble.names.clear();
        for (const Cell& cell : split_cells(value, ' '))
          preamble.names.push_back(layout.decode_cell(cell));
      }
    }
  });
  if (std::ssize(preamble.names) != layout.n_columns) preamble.names.clear();
  return preamble;
}

}  // namespace unmix::table
