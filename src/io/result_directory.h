// A directory that holds the results of one run. Its manifest distinguishes them from the user's
// files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "io/descriptors.h"

namespace unmix {

class ResultDirectory {
 public:
  /// Throws `OptionError` if the directory holds results of another command, or a result whose size
  /// has changed.
  ResultDirectory(std::filesystem::path directory, std::string_view command, Execution execution);

  [[nodiscard]] std::filesystem::path get_manifest_path() const;
  [[nodiscard]] bool contains(const std::filesystem::path& path) const;

  /// The results of the previous run that still exist.
  [[nodiscard]] std::vector<std::filesystem::path> list_previous_files() const;

  /// Throws `OptionError` if `path` is in the directory, and is a regular file that the previous
  /// run did not write.
  void validate_path(const std::filesystem::path& path) const;

  /// Blocks the commits of other runs until destruction, reads the manifest again, and throws
  /// `OptionError` if the content of a previous result has changed.
  void lock_and_verify();

  /// Adds `path` to the new manifest, with the content that is now at `content_path`.
  void add_file(const std::filesystem::path& path, const std::filesystem::path& content_path);

  /// The previous results that `add_file` was not called for.
  [[nodiscard]] std::vector<std::filesystem::path> list_obsolete_files() const;

  /// The text of the new manifest.
  [[nodiscard]] std::string format_manifest() const;

 private:
  struct Fingerprint {
    Index size = 0;
    std::uint64_t hash = 0;

    bool operator==(const Fingerprint&) const = default;
  };
  /// Keyed by the path relative to the directory.
  using Manifest = std::map<std::filesystem::path, Fingerprint>;

  [[nodiscard]] std::filesystem::path get_relative_path(const std::filesystem::path& path) const;
  [[nodiscard]] Fingerprint compute_fingerprint(const std::filesystem::path& path) const;
  void read_manifest();

  std::filesystem::path directory_;
  std::string header_;
  Execution execution_;
  Manifest previous_files_;
  Manifest new_files_;
  UniqueDescriptor lock_;
};

}  // namespace unmix
