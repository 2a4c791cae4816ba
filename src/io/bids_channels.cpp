#include "io/bids_channels.h"

#include <algorithm>
#include <unordered_map>

#include "io/channel_types.h"
#include "io/table/table.h"
#include "io/text.h"

namespace unmix {

namespace {

/// By the inheritance principle of BIDS, the file may omit entities of the recording's name, and be
/// in a parent directory. The nearest and most specific one applies. Empty if there is none.
std::filesystem::path find_channels_file(const std::filesystem::path& recording_path) {
  constexpr std::size_t kMaxEntities = 8;
  constexpr int kDirectoryLevels = 4;  // Data type, session, subject and dataset.
  const std::string stem = recording_path.stem().string();
  std::vector<std::string_view> entities = split_string(stem, '_');
  if (entities.size() < 2 || entities.size() > kMaxEntities ||
      !is_one_of(entities.back(), "eeg ieeg meg emg"))
    return {};
  entities.pop_back();
  std::error_code error;
  const bool inherits = stem.starts_with("sub-");
  const unsigned all_entities = (1U << entities.size()) - 1;
  std::filesystem::path directory =
      absolute(recording_path, error).lexically_normal().parent_path();
  for (int level = 0; level < kDirectoryLevels; ++level, directory = directory.parent_path()) {
    for (unsigned subset = all_entities; subset > 0; --subset) {
      std::string name;
      for (std::size_t index = 0; index < entities.size(); ++index) {
        if ((subset >> index & 1) != 0) (name += entities[index]) += '_';
      }
      if (auto path = directory / (name + "channels.tsv"); is_regular_file(path, error))
        return path;
      if (!inherits) return {};
    }
    if (exists(directory / "dataset_description.json", error)) break;
  }
  return {};
}

}  // namespace

void apply_bids_channels(const FileSource& source, RecordingFile& file) {
  const std::filesystem::path path = find_channels_file(source.path);
  if (path.empty()) return;
  const Bytes bytes = source.load_companion(path);
  file.paths.push_back(path);

  std::unordered_map<std::string_view, Index> indices;
  for (Index index = 0; index < std::ssize(file.info.channels); ++index) {
    indices.emplace(file.info.channels[index].name, index);
  }
  std::vector<table::Cell> header;
  table::for_each_row(bytes.view, [&](std::string_view row) {
    const std::vector<table::Cell> cells = table::split_cells(row, '\t');
    if (header.empty()) {
      header = cells;
      return;
    }
    const auto get_cell = [&](std::string_view column) {
      const auto index = std::ranges::find(header, column, &table::Cell::raw) - header.begin();
      return index < std::min(std::ssize(cells), std::ssize(header)) ? cells[index].raw : "";
    };
    const auto found = indices.find(get_cell("name"));
    if (found == indices.end()) return;
    if (const ChannelType type = parse_stated_type(get_cell("type"));
        type != ChannelType::unknown) {
      file.info.channels[found->second].type = type;
      file.exclusion_reasons.erase(found->second);
    }
    if (to_lower_case(get_cell("status")) == "bad") {
      file.exclusion_reasons[found->second] = "marked as bad in " + path.filename().string();
    }
  });
}

}  // namespace unmix
