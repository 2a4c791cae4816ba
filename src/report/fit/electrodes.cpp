#include "report/fit/electrodes.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <numbers>
#include <set>
#include <string>

namespace unmix::report {
namespace {

constexpr double kRightAngle = std::numbers::pi / 2;
constexpr std::size_t kMinElectrodes = 5;

/// Each row's offset from the central row towards the front, in steps. The equator is 4 steps from
/// the vertex.
const std::map<std::string_view, double> kRowSteps{
    {"N", 5},     {"FP", 4},     {"AFP", 3.5},  {"AF", 3},     {"AFF", 2.5}, {"F", 2},
    {"FFC", 1.5}, {"FFT", 1.5},  {"FC", 1},     {"FT", 1},     {"FCC", 0.5}, {"FTT", 0.5},
    {"C", 0},     {"T", 0},      {"CCP", -0.5}, {"TTP", -0.5}, {"CP", -1},   {"TP", -1},
    {"P", -2},    {"CPP", -1.5}, {"TPP", -1.5}, {"PPO", -2.5}, {"PO", -3},   {"POO", -3.5},
    {"O", -4},    {"OI", -4.5},  {"I", -5}};

const std::map<std::string_view, std::string_view> kOldNames{
    {"T3", "T7"}, {"T4", "T8"}, {"T5", "P7"}, {"T6", "P8"}};

/// Splits `label` into upper-case tokens and drops "EEG". The tokens are the electrode, then its
/// reference.
std::vector<std::string> tokenize_label(std::string_view label) {
  std::vector<std::string> words(1);
  for (const char character : label) {
    if (!std::string_view(" .-_:").contains(character)) {
      words.back() += character >= 'a' && character <= 'z'
                          ? static_cast<char>(character - 'a' + 'A')
                          : character;
    } else {
      words.emplace_back();
    }
  }
  std::erase_if(words, [](const std::string& token) { return token.empty() || token == "EEG"; });
  return words;
}

/// `polar` is the angle from the vertex; `azimuth` is the angle from the nose towards the right.
Direction make_direction(double polar, double azimuth) {
  return {std::sin(polar) * std::sin(azimuth), std::sin(polar) * std::cos(azimuth),
          std::cos(polar)};
}

/// The point `column` steps to the right of the midline. A row is an arc of the circle through its
/// point on the midline and its two ends on the equator, with 4 equal steps to each side.
Direction compute_right_direction(double row, double column) {
  constexpr double kPolarStep = kRightAngle / 4;
  constexpr double kAzimuthStep = kRightAngle / 5;
  if (std::abs(row) >= 4) {  // These rows are circles of latitude.
    const double azimuth = column * kAzimuthStep;
    return make_direction(std::abs(row) * kPolarStep,
                          row > 0 ? azimuth : 2 * kRightAngle - azimuth);
  }
  const double end_azimuth = kRightAngle - row * kAzimuthStep;
  if (column >= 4) return make_direction(column * kPolarStep, end_azimuth);
  const Direction middle = make_direction(row * kPolarStep, 0);
  const Direction end = make_direction(kRightAngle, end_azimuth);
  const double height = std::hypot(middle[1] - end[1], middle[2]);
  const double arc_angle = 2 * std::atan2(height, end[0]);
  const double angle = arc_angle * column / 4;
  const double depth_fraction = (1 - std::cos(angle)) / (1 - std::cos(arc_angle));
  return {end[0] * std::sin(angle) / std::sin(arc_angle),
          std::lerp(middle[1], end[1], depth_fraction), middle[2] * (1 - depth_fraction)};
}

std::optional<Direction> parse_electrode_name(std::string_view token) {
  if (const auto legacy = kOldNames.find(token); legacy != kOldNames.end()) token = legacy->second;
  const std::size_t split = token.find_first_of("Z123456789");
  const auto row = kRowSteps.find(token.substr(0, split));
  if (split == std::string_view::npos || row == kRowSteps.end()) return std::nullopt;
  // Rows whose name contains T have only the outer electrode numbers, 7 and above.
  const bool temporal = row->first.contains('T');
  token.remove_prefix(split);
  if (token == "Z")
    return temporal ? std::nullopt : std::optional(compute_right_direction(row->second, 0));

  const bool halfway = token.ends_with('H');
  if (halfway) token.remove_suffix(1);
  int number = 0;
  const char* end = std::from_chars(token.data(), token.data() + token.size(), number).ptr;
  const int max_number = std::abs(row->second) >= 4 ? 2 : 10;
  if (end != token.data() + token.size() || number < (temporal ? 7 : 1) || number > max_number) {
    return std::nullopt;
  }
  Direction direction =
      compute_right_direction(row->second, std::ceil(number / 2.0) - (halfway ? 0.5 : 0));
  if (number % 2 == 1) direction[0] = -direction[0];
  return direction;
}

bool is_on_scalp(const Channel& channel) {
  return channel.type == ChannelType::unknown || channel.type == ChannelType::eeg ||
         channel.type == ChannelType::meg;
}

/// True if most channels have an electrode label, the labels name at most one scalp reference, and
/// they span at least 3 rows. The last condition rejects table columns named F1 to F9.
bool has_referential_montage(const std::vector<Channel>& channels) {
  std::set<std::string> rows;
  std::set<std::string> references;
  Index n_located = 0;
  for (const Channel& channel : channels) {
    const std::vector<std::string> tokens = tokenize_label(channel.name);
    if (tokens.empty() || !parse_electrode_name(tokens[0])) continue;
    ++n_located;
    rows.insert(tokens[0].substr(0, tokens[0].find_first_of("Z123456789")));
    if (tokens.size() > 1 && parse_electrode_name(tokens[1])) references.insert(tokens[1]);
  }
  return 2 * n_located > std::ranges::count_if(channels, is_on_scalp) && rows.size() >= 3 &&
         references.size() <= 1;
}

}  // namespace

std::optional<Direction> parse_electrode_direction(std::string_view label) {
  const std::vector<std::string> tokens = tokenize_label(label);
  return tokens.empty() ? std::nullopt : parse_electrode_name(tokens[0]);
}

std::vector<Electrode> locate_electrodes(const std::vector<Channel>& channels) {
  const auto project_electrodes = [&](const auto& get_direction) {
    std::vector<Electrode> electrodes;
    for (Index channel = 0; channel < std::ssize(channels); ++channel) {
      const std::optional<Direction> direction = get_direction(channels[channel]);
      if (!direction || !is_on_scalp(channels[channel])) continue;
      const auto [x, y, z] = *direction;
      if (!std::isnormal(std::hypot(x, y, z))) continue;
      const double distance = std::atan2(std::hypot(x, y), z) / kRightAngle;
      const double azimuth = std::atan2(x, y);
      electrodes.push_back({channel, distance * std::sin(azimuth), distance * std::cos(azimuth)});
    }
    if (electrodes.size() < kMinElectrodes) electrodes.clear();
    return electrodes;
  };
  std::vector<Electrode> stored =
      project_electrodes([](const Channel& channel) { return channel.position; });
  if (!stored.empty() || !has_referential_montage(channels)) return stored;
  return project_electrodes(
      [](const Channel& channel) { return parse_electrode_direction(channel.name); });
}

}  // namespace unmix::report
