#include "unmix/recording.h"

#include <format>
#include "recording/tiles.h"

namespace unmix {

void Recording::read_floats(Index first, Rows<float> out) const {
  for_each_tile<double>(out.n_rows, out.n_columns, [&](Index offset, Rows<double> tile) {
    read(first + offset, tile);
    for (Index row = 0; row < tile.n_rows; ++row) {
      std::copy_n(tile.row(row), tile.n_columns, out.row(row) + offset);
    }
  });
}

std::string Recording::describe_location(Index sample) const {
  return std::format("row {}", sample);
}

std::string Recording::describe_channel(Index channel) const {
  const Channel& channel_info = info_.channels[channel];
  return channel_info.name.empty()
             ? std::format("channel {}", channel_info.original_index.value_or(channel))
             : std::format("channel '{}'", channel_info.name);
}

}  // namespace unmix
