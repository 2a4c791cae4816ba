#include "io/channel_matching.h"

#include <fnmatch.h>

#include <algorithm>
#include <format>
#include <unordered_map>

#include "io/recording_file.h"
#include "io/text.h"
#include "recording/wrappers.h"

namespace unmix {
namespace {

/// Parses "3" or the inclusive range "0-7". Returns an empty list if `entry` is invalid or out of
/// range.
std::vector<Index> parse_index_range(const std::string& entry, Index n_channels) {
  const std::vector<std::string_view> bounds = split_string(entry, '-');
  const auto first = to_number<Index>(bounds.front());
  const auto last = to_number<Index>(bounds.back());
  if (bounds.size() > 2 || !first || !last || *first > *last || *last >= n_channels) return {};
  std::vector<Index> indices = make_indices(*last + 1);
  indices.erase(indices.begin(), indices.begin() + *first);
  return indices;
}

/// Converts to lower case, since "uV", "uv" and "µV" all occur.
std::string normalise_unit(std::string_view unit) {
  std::string normalised = normalise_micro_prefix(to_lower_case(unit));
  std::erase_if(normalised, [](char byte) { return std::string_view("()[] -").find(byte) < 6; });
  return normalised;
}

}  // namespace

bool has_names(const std::vector<Channel>& channels) {
  return std::ranges::any_of(
      channels, [](const Channel& channel) { return is_signal(channel) && !channel.name.empty(); });
}

std::vector<std::string> get_channel_keys(const std::vector<Channel>& channels,
                                          const std::vector<Index>& indices) {
  std::vector<std::string> all;
  std::unordered_map<std::string_view, int> uses;
  for (const Channel& channel : channels) {
    const int occurrence = ++uses[channel.name];
    all.push_back(channel.name.empty() ? std::format("#{}", all.size())
                  : occurrence > 1     ? std::format("{}#{}", channel.name, occurrence)
                                       : channel.name);
  }
  std::vector<std::string> keys;
  keys.reserve(indices.size());
  for (const Index channel : indices) keys.push_back(all.at(channel));
  return keys;
}

std::vector<Index> find_channels_by_name(const std::vector<Channel>& channels,
                                         const std::vector<std::string>& keys,
                                         std::string_view source_name, std::string_view requester) {
  std::unordered_map<std::string, Index> exact;
  std::unordered_multimap<std::string, Index> loose;
  Index index = 0;
  for (const std::string& key : get_channel_keys(channels, make_indices(std::ssize(channels)))) {
    exact[key] = index;
    exact.emplace(std::format("#{}", index), index);
    loose.emplace(to_lower_case(key), index++);
  }
  std::vector<Index> found;
  std::vector<std::string> missing;
  std::vector<bool> is_taken(channels.size());
  for (const std::string& key : keys) {
    const Index channel = exact.contains(key) ? exact[key]
                          : loose.count(to_lower_case(key)) == 1
                              ? loose.find(to_lower_case(key))->second
                              : -1;
    if (channel < 0 || is_taken[channel]) {
      missing.push_back(quote_excerpt(key));
    } else {
      is_taken[found.emplace_back(channel)] = true;
    }
  }
  if (missing.empty()) return found;
  throw_input_error("{} lacks {} that {} requires: {}. Available channels: {}", source_name,
                    format_count(std::ssize(missing), "channel"), requester, format_list(missing),
                    format_channel_list(channels));
}

std::vector<Index> find_matching_channels(const std::vector<Channel>& channels,
                                          const std::string& entry, std::string_view source_name) {
  const std::vector<Index> all_indices = make_indices(std::ssize(channels));
  const std::vector<std::string> keys = get_channel_keys(channels, all_indices);
  const std::string lower_case_entry = to_lower_case(entry);
  const auto filter_channels = [&](const std::function<bool(Index)>& predicate) {
    std::vector<Index> found;
    std::ranges::copy_if(all_indices, std::back_inserter(found), predicate);
    return found;
  };
  std::vector<Index> found = filter_channels([&](Index channel) { return keys[channel] == entry; });
  if (found.empty()) found = parse_index_range(entry, std::ssize(channels));
  if (found.empty()) {
    found = filter_channels([&](Index channel) {
      std::string name = to_lower_case(channels[channel].name);
      const bool matches =
          name == lower_case_entry || fnmatch(lower_case_entry.c_str(), name.c_str(), 0) == 0;
      name.erase(name.find_last_not_of('.') + 1);  // BCI2000 pads channel names with trailing dots.
      return matches || name == lower_case_entry ||
             lower_case_entry == std::format("type:{}", to_string(channels[channel].type));
    });
  }
  if (!found.empty()) return found;
  throw_input_error("{} has no channel {}. Available channels: {}, at indices 0 to {}", source_name,
                    quote_excerpt(entry), format_channel_list(channels), channels.size() - 1);
}

void check_unit(const Channel& channel, const std::string& unit, std::string_view source_name,
                std::string_view requester) {
  const std::string actual_unit = normalise_unit(channel.unit);
  const std::string expected_unit = normalise_unit(unit);
  if (actual_unit.empty() || expected_unit.empty() || actual_unit == expected_unit) return;
  throw_input_error("{} has channel {} in {}, but {} has it in {}", source_name,
                    quote_excerpt(channel.name), quote_excerpt(channel.unit), requester,
                    quote_excerpt(unit));
}

std::string format_channel_list(const std::vector<Channel>& channels) {
  if (std::ranges::all_of(channels, &std::string::empty, &Channel::name)) {
    return format_count(std::ssize(channels), "unnamed channel");
  }
  std::vector<std::string> names;
  names.reserve(channels.size());
  for (const Channel& channel : channels) names.push_back(quote_excerpt(channel.name));
  return format_list(names);
}

}  // namespace unmix
