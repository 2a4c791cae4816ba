// The BrainVision format: a header (.vhdr) and a marker file (.vmrk) in INI syntax, and a data
// file.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "io/recording_file.h"
#include "io/stored_array.h"

namespace unmix::brainvision {

/// A parsed header or marker file. Section and key arguments must be lowercase.
class Settings {
 public:
  Settings() = default;
  explicit Settings(Bytes bytes);

  /// Returns the value as UTF-8, or an empty string if `key` is absent.
  [[nodiscard]] std::string get_value(std::string_view section, std::string_view key) const;

  [[nodiscard]] std::vector<std::string> get_section_values(const std::string& section) const;

  /// Returns the file's text with the values in `changes` substituted. Keys have the form
  /// "section/key".
  [[nodiscard]] std::string replace_values(const std::map<std::string, std::string>& changes) const;

  [[nodiscard]] bool empty() const { return values_.empty(); }

 private:
  [[nodiscard]] std::string decode_value(std::string_view value) const;

  Bytes bytes_;
  std::map<std::string, std::string_view> values_;
  /// The specification's default, "ANSI". The Codepage key overrides it.
  std::string encoding_ = "WINDOWS-1252";
};

/// The metadata of an input file that a rewrite preserves.
struct InputMetadata {
  Settings header;
  Settings markers;
  Encoding encoding;
  std::vector<double> resolutions;
};

void rewrite_brainvision_file(const InputMetadata& metadata, const RecordingPtr& values,
                              const Destination& destination);

void write_brainvision_file(const Content& content, const Destination& destination);

}  // namespace unmix::brainvision
