#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "unmix/types.h"

namespace unmix {

/// A file that stays on disk. It is abstract because modules can't link to the library's code.
class LargeFile {
 public:
  virtual ~LargeFile() = default;

  [[nodiscard]] virtual Index size() const = 0;
  /// Thread-safe. Throws `InputError` if the file was truncated or rewritten since it was opened.
  virtual void read(Index offset, Index count, char* out) const = 0;
};

/// The content of a file. Copies share it. No file is memory-mapped, because another process could
/// then cause SIGBUS by truncating it.
struct Bytes {
  /// Empty if `large_file` is set: call `read_range` or `read_all` instead.
  std::string_view view{};
  std::shared_ptr<const void> owner{};
  std::shared_ptr<const LargeFile> large_file{};

  static Bytes from_string(std::string content);

  /// Sets `large_file` for a regular file above 64 KiB, and reads any other file or pipe into
  /// `view`. "-" is standard input.
  static Bytes open(const std::filesystem::path& path, const Execution& execution = {});

  /// Returns the same content, fully loaded into `view`.
  [[nodiscard]] Bytes read_all(const Execution& execution = {}) const;

  [[nodiscard]] Index size() const;

  /// Returns up to `count` bytes at `offset`: a view of `buffer` for a large file, otherwise of
  /// `view`.
  [[nodiscard]] std::string_view read_range(Index offset, Index count, std::string& buffer) const;

  /// Like `read_range`, but returns a copy. Intended for headers.
  [[nodiscard]] std::string read_string(Index offset, Index count) const;
};

/// The name of `path` in messages: "standard input" for "-".
std::string get_source_name(const std::filesystem::path& path);

}  // namespace unmix
