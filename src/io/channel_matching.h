// Channel lookup by name, index or pattern. In error messages, `source_name` identifies the file
// that is searched, and `requester` the model or file that requires the channels.
#pragma once

#include <string>
#include <vector>

#include "unmix/recording.h"

namespace unmix {

bool has_names(const std::vector<Channel>& channels);

/// The keys for `find_channels_by_name`: the channel name, "name#2" for the second channel with
/// that name, or "#3" for an unnamed channel at index 3.
std::vector<std::string> get_channel_keys(const std::vector<Channel>& channels,
                                          const std::vector<Index>& indices);

/// Falls back to a case-insensitive match if a key has no exact match and that match is unique.
std::vector<Index> find_channels_by_name(const std::vector<Channel>& channels,
                                         const std::vector<std::string>& keys,
                                         std::string_view source_name, std::string_view requester);

/// The channels that match one `entry` of a `ChannelSelection`. Throws `InputError` if none does.
std::vector<Index> find_matching_channels(const std::vector<Channel>& channels,
                                          const std::string& entry, std::string_view source_name);

/// Throws `InputError` if `channel.unit` and `unit` are both non-empty and differ.
void check_unit(const Channel& channel, const std::string& unit, std::string_view source_name,
                std::string_view requester);

std::string format_channel_list(const std::vector<Channel>& channels);

}  // namespace unmix
