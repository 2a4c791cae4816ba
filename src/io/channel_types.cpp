#include "io/channel_types.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "io/text.h"
#include "unmix/dataset.h"

namespace unmix {
namespace {

/// The runs of letters in a name, in lower case.
std::vector<std::string> split_words(std::string_view name) {
  std::string letters = to_lower_case(name);
  std::ranges::replace_if(
      letters, [](char byte) { return byte > 0 && (byte < 'a' || byte > 'z'); }, ' ');
  std::vector<std::string> words;
  for (const std::string_view word : split_string(letters, ' ')) {
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

/// Splits a `name` such as "Fc5.", "Fp1-F7" or "RAW_TP9" into the electrode row ("fc") and the
/// position in that row ("5").
std::pair<std::string, std::string> parse_electrode_name(std::string_view name) {
  if (to_lower_case(name).starts_with("raw_")) name.remove_prefix(4);
  const std::string label = to_lower_case(name.substr(0, name.find_first_of(".-_: ")));
  const std::size_t position_offset = std::min(label.find_first_of("z0123456789"), label.size());
  return {label.substr(0, position_offset), label.substr(position_offset)};
}

/// Also accepts the rows and half positions of the 10-5 system.
bool is_ten_ten_name(std::string_view name) {
  auto [row, position] = parse_electrode_name(name);
  if (position.ends_with('h')) position.pop_back();
  return is_one_of(row,
                   "n fp af f fc ft c t cp tp p po o i a m cb nfp afp aff ffc fft fcc ftt ccp ttp "
                   "cpp tpp ppo poo oi") &&
         is_one_of(position, "z 1 2 3 4 5 6 7 8 9 10 11 12");
}

/// Such as "Alpha_TP9".
bool is_band_power_name(std::string_view name) {
  const std::size_t separator = name.find_first_of("_. ");
  return separator != std::string_view::npos &&
         is_one_of(to_lower_case(name.substr(0, separator)), "delta theta alpha beta gamma") &&
         is_ten_ten_name(name.substr(separator + 1));
}

/// High-density caps number their electrodes: "B17", "E104".
bool is_numbered_electrode(std::string_view name, std::size_t max_row_length) {
  const auto [row, position] = parse_electrode_name(name);
  return !row.empty() && row.size() <= max_row_length && to_number<int>(position).has_value();
}

}  // namespace

std::string_view to_string(ChannelType type) {
  constexpr std::array<std::string_view, 11> kNames = {
      "unknown", "eeg", "eog", "ecg", "emg", "meg", "audio", "other", "trigger", "time", "label"};
  return kNames.at(static_cast<std::size_t>(type));
}

ChannelType infer_type_from_name(std::string_view name) {
  const std::vector<std::string> words = split_words(name);
  const auto has_keyword = [&](std::string_view keywords) {
    return std::ranges::any_of(words, [&](const auto& word) { return is_one_of(word, keywords); });
  };
  // Every word must be a trigger keyword; otherwise "marker gene expression" would be excluded from
  // the fit.
  const auto is_trigger = [](const std::string& word) {
    return is_one_of(word,
                     "status trigger triggers trig dtrig dig sti stim event events marker "
                     "markers mkr channel");
  };
  if (std::ranges::all_of(words, is_trigger) && words != std::vector<std::string>{"channel"} &&
      !words.empty()) {
    return ChannelType::trigger;
  }
  // Checked before the sensor types, since headsets also prefix their status channels with "EEG.".
  if (is_status_flag_name(name) || has_keyword("counter pow") || is_band_power_name(name))
    return ChannelType::other;
  if (has_keyword("eog veog heog leog reog ieog veo heo eogl eogr eogh eogv loc roc"))
    return ChannelType::eog;
  if (has_keyword("ecg ekg")) return ChannelType::ecg;
  if (has_keyword("emg")) return ChannelType::emg;
  if (has_keyword("meg")) return ChannelType::meg;
  if (has_keyword("eeg exg")) return ChannelType::eeg;
  if (has_keyword("resp temp sao spo gsr eda pleth ppg pulse aux analog photo photodiode acc accel "
                  "accelerometer accx accy accz gyro gyrox gyroy gyroz mot misc erg other")) {
    return ChannelType::other;
  }
  return ChannelType::unknown;
}

ChannelType parse_stated_type(std::string_view word) {
  const std::string lower = to_lower_case(trim_whitespace(word));
  if (lower.empty() || lower == "n/a") return ChannelType::unknown;
  if (is_one_of(lower, "ecog seeg dbs")) return ChannelType::eeg;
  if (lower.starts_with("meg") && !lower.starts_with("megref")) return ChannelType::meg;
  const ChannelType type = infer_type_from_name(lower);
  return type == ChannelType::unknown ? ChannelType::other : type;
}

bool is_status_flag_name(std::string_view name) {
  return std::ranges::any_of(split_words(name), [](const std::string& word) {
    return is_one_of(word,
                     "cq rawcq eq quality interpolated battery batterypercent headbandon hsi "
                     "flag validation markerindex markertype markervalueint markerhardware");
  });
}

bool is_clock_name(std::string_view name) {
  // After another word, as in "reaction_time", "time" names a measured duration.
  const std::vector<std::string> words = split_words(name);
  return (!words.empty() && words.front() == "time") ||
         std::ranges::any_of(words, [](const std::string& word) {
           return is_one_of(word, "clock timestamp timestamps");
         });
}

void infer_channel_types(std::vector<Channel>& channels, bool is_biosignal_file) {
  std::vector<Channel*> open;
  for (Channel& channel : channels) {
    if (channel.type == ChannelType::unknown) channel.type = infer_type_from_name(channel.name);
    if (channel.type == ChannelType::unknown) open.push_back(&channel);
  }
  const Index n_ten_ten = std::ranges::count_if(open, is_ten_ten_name, &Channel::name);
  const auto is_unambiguous_electrode = [](const Channel* channel) {
    const auto [row, position] = parse_electrode_name(channel->name);
    return is_ten_ten_name(channel->name) && (row.size() >= 2 || position == "z");
  };
  const bool has_unambiguous_electrode = std::ranges::any_of(open, is_unambiguous_electrode);
  // In a table, AF1 to AF3 next to WT1 are replicates of two conditions.
  std::set<std::string> rows;
  for (const Channel* channel : open) {
    if (is_ten_ten_name(channel->name)) rows.insert(parse_electrode_name(channel->name).first);
  }
  const bool is_eeg_montage = is_biosignal_file
                                  ? n_ten_ten > 0
                                  : 2 * n_ten_ten > std::ssize(open) && has_unambiguous_electrode &&
                                        (rows.size() > 1 || n_ten_ten == std::ssize(open));
  for (Channel* channel : is_eeg_montage ? open : std::vector<Channel*>{}) {
    // Without a scalp montage, A1 and LA1 are both contacts of depth electrodes.
    const std::size_t max_row_length = has_unambiguous_electrode ? 1 : 4;
    if (is_ten_ten_name(channel->name) || is_numbered_electrode(channel->name, max_row_length)) {
      channel->type = ChannelType::eeg;
    }
  }
}

std::optional<std::array<double, 3>> normalise_position(double right, double front, double up) {
  const double length = std::hypot(right, front, up);
  if (!std::isnormal(length)) return std::nullopt;
  return std::array{right / length, front / length, up / length};
}

}  // namespace unmix
