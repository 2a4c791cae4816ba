#include <format>
#include "io/formats/brainvision.h"
#include "io/text.h"

namespace unmix::brainvision {
namespace {

constexpr Index kMaxHeaderSize = Index{1} << 26;

}  // namespace

Settings::Settings(Bytes bytes) : bytes_(std::move(bytes)) {
  const std::string first_line = to_lower_case(bytes_.read_string(0, 20));
  if (!first_line.contains("brain") || bytes_.size() > kMaxHeaderSize) {
    throw_input_error(
        "not a BrainVision header or marker file: the signature is missing, or the file exceeds 64 "
        "MiB");
  }
  bytes_ = bytes_.read_all();
  std::string section;
  for (const std::string_view raw_line : split_string(bytes_.view, '\n')) {
    const std::string_view line = trim_whitespace(raw_line);
    const std::size_t equals = line.find('=');
    if (line.starts_with('[')) {
      section = to_lower_case(line.substr(1, std::min<std::size_t>(line.find(']') - 1, 64)));
    } else if (!line.starts_with(';') && equals != std::string_view::npos) {
      values_.emplace(section + "/" + to_lower_case(trim_whitespace(line.substr(0, equals))),
                      trim_whitespace(line.substr(equals + 1)));
    }
  }
  if (to_lower_case(get_value("common infos", "codepage")) == "utf-8") encoding_ = "UTF-8";
}

std::string Settings::decode_value(std::string_view value) const {
  return replace_invalid_bytes(decode_text(value, encoding_).value_or(std::string(value)));
}

std::string Settings::get_value(std::string_view section, std::string_view key) const {
  const auto found = values_.find(std::format("{}/{}", section, key));
  return found == values_.end() ? "" : decode_value(found->second);
}

std::vector<std::string> Settings::get_section_values(const std::string& section) const {
  std::vector<std::string> values;
  for (const auto& [key, value] : values_) {
    if (key.starts_with(section + "/")) values.push_back(decode_value(value));
  }
  return values;
}

std::string Settings::replace_values(const std::map<std::string, std::string>& changes) const {
  std::map<const char*, std::pair<std::size_t, std::string>, std::greater<>> from_the_end;
  for (const auto& [key, value] : changes) {
    const auto found = values_.find(key);
    if (found == values_.end()) continue;
    const auto encoded = convert_encoding(value, "UTF-8", encoding_);
    if (!encoded) throw OptionError(std::format("the header's Codepage can't encode {}", value));
    from_the_end[found->second.data()] = {found->second.size(), *encoded};
  }
  std::string text(bytes_.view);
  for (const auto& [start, change] : from_the_end) {
    text.replace(start - bytes_.view.data(), change.first, change.second);
  }
  return text;
}

}  // namespace unmix::brainvision
