// Selects the channels that are fitted by default.
#include <format>
#include <map>

#include "io/recording_file.h"
#include "io/text.h"
#include "recording/wrappers.h"

namespace unmix {
namespace {

constexpr std::string_view kOtherRateReason = "stored at another rate";

/// In an EEG file, a sensor of another type would use up a component, and cleaning would mix the
/// two.
void exclude_non_eeg_sensors(const std::vector<Channel>& channels,
                             std::vector<std::string>& reasons) {
  std::map<ChannelType, Index> counts;
  for (std::size_t index = 0; index < channels.size(); ++index) {
    if (reasons[index].empty()) ++counts[channels[index].type];
  }
  // A single such name may be a coincidence, and one channel can't be unmixed.
  if (counts[ChannelType::eeg] == 0 || counts[ChannelType::eeg] + counts[ChannelType::eog] < 2)
    return;
  // If untyped channels outnumber EEG channels, assume that they are electrodes with custom names.
  const bool includes_unknown = counts[ChannelType::unknown] > counts[ChannelType::eeg];
  for (std::size_t index = 0; index < channels.size(); ++index) {
    const ChannelType type = channels[index].type;
    if (reasons[index].empty() && type != ChannelType::eeg && type != ChannelType::eog &&
        !(type == ChannelType::unknown && includes_unknown)) {
      reasons[index] = "neither EEG nor EOG";
    }
  }
}

std::string get_type_exclusion_reason(ChannelType type) {
  if (type == ChannelType::trigger) return "a trigger";
  if (type == ChannelType::time) return "times or row numbers";
  return type == ChannelType::label ? "labels" : "";
}

}  // namespace

void Dataset::find_exclusion_reasons() {
  std::vector<std::string>& reasons = exclusion_reasons_;
  for (const Channel& channel : channels_)
    reasons.push_back(get_type_exclusion_reason(channel.type));
  if (has_file_per_channel_) return;
  // Runs before bad channels are excluded, so that they still count towards the EEG detection.
  exclude_non_eeg_sensors(channels_, reasons);
  for (const auto& [channel, reason] : files_.front()->exclusion_reasons) reasons[channel] = reason;
  // Exclude a channel that is bad in any file, since it would degrade the joint fit.
  for (std::size_t file = 1; file < files_.size(); ++file) {
    for (const auto& [index, reason] : files_[file]->exclusion_reasons) {
      const Channel& bad_channel = files_[file]->info.channels[index];
      const auto matching_channel = std::ranges::find(channels_, bad_channel.name, &Channel::name);
      if (is_signal(bad_channel) && matching_channel != channels_.end())
        reasons[matching_channel - channels_.begin()] = reason;
    }
  }

  const std::vector<Index> candidates = get_default_selection();
  std::map<Index, Index> votes_by_length;
  for (const Index channel : candidates) {
    // EEG channels determine the length even if lower-rate sensors outnumber them.
    const bool is_eeg = channels_[channel].type == ChannelType::eeg;
    votes_by_length[get_sample_count(channel)] += is_eeg ? 1 + std::ssize(candidates) : 1;
  }
  const auto majority =
      std::max_element(votes_by_length.rbegin(), votes_by_length.rend(),
                       [](auto left, auto right) { return left.second < right.second; });
  for (const Index channel : candidates) {
    if (get_sample_count(channel) != majority->first) reasons[channel] = kOtherRateReason;
  }
}

void Dataset::add_exclusion_note() {
  std::vector<std::pair<std::string, std::vector<std::string>>> groups;
  for (Index index = 0; index < std::ssize(channels_); ++index) {
    const std::string& reason = exclusion_reasons_[index];
    const Channel& channel = channels_[index];
    // Omit triggers, which are expected, and the empty column produced by a trailing delimiter.
    if (reason.empty() || channel.type == ChannelType::trigger ||
        (reason == "empty" && channel.name.empty())) {
      continue;
    }
    auto group = std::ranges::find(groups, reason, &decltype(groups)::value_type::first);
    if (group == groups.end()) group = groups.insert(group, {reason, {}});
    group->second.push_back(channel.name.empty() ? std::format("#{}", index)
                                                 : quote_excerpt(channel.name));
  }
  if (groups.empty()) return;
  std::string note =
      files_.front()->info.source_name + ": Not fitted unless --channels names them: ";
  for (const auto& [reason, names] : groups) {
    note += std::format("{} ({}){}", format_list(names), reason,
                        &names == &groups.back().second ? "." : "; ");
  }
  if (std::ranges::count(exclusion_reasons_, kOtherRateReason) > 0) {
    note += " Channels that are read together are resampled to the highest of their rates.";
  }
  notes_.push_back(std::move(note));
}

std::vector<Index> Dataset::get_default_selection() const {
  std::vector<Index> channels = make_indices(std::ssize(channels_));
  std::erase_if(channels, [&](Index channel) { return !exclusion_reasons_[channel].empty(); });
  return channels;
}

}  // namespace unmix
