// Writing files so that an error, an interruption or a crash leaves no partial output.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string_view>
#include <system_error>
#include <vector>

#include "unmix/export.h"
#include "unmix/types.h"

namespace UNMIX_EXPORT unmix {

class ResultDirectory;

/// Writes all of `bytes`, or returns the error. While a pipe or a terminal is blocked, it polls
/// `execution.should_stop` and may throw `Interrupted`.
std::error_code write_to_descriptor(int descriptor, std::string_view bytes,
                                    const Execution& execution);

/// One file of `Outputs`. Until the commit, it has a hidden temporary name in the target directory.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path, Execution execution = {});
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  /// Preallocates disk space for `n_bytes` more bytes, which speeds up writing them.
  void reserve(Index n_bytes);
  /// Appends `bytes` without buffering. Call it from the thread that may poll `should_stop`.
  void write(std::string_view bytes);
  /// Several threads may write different parts at once. Not for a pipe.
  void write_at(Index offset, std::string_view bytes);

  [[nodiscard]] const std::filesystem::path& get_path() const { return path_; }
  /// False for standard output, a pipe or a device, which are written directly.
  [[nodiscard]] bool is_regular_file() const { return !target_.empty(); }

  /// Closes the file before the commit, to free the descriptor.
  void close();

 private:
  friend class Outputs;
  [[noreturn]] void throw_write_error(int error_number) const;
  void open_special_file();
  /// Frees the descriptor; later writes reopen the file.
  void suspend();
  /// Calls `operation` with a descriptor, and throws for the `errno` value that it returns.
  void use_descriptor(const std::function<int(int descriptor)>& operation) const;

  std::filesystem::path path_;
  std::filesystem::path target_;  // `path_`, with symbolic links resolved.
  std::filesystem::path temporary_;
  Execution execution_;
  int descriptor_ = -1;
  Index write_offset_ = 0;
  bool needs_sync_ = false;
};

/// The output files of one job. None is visible before `commit`; without it, all are deleted.
class Outputs {
 public:
  /// Overwriting one of `inputs`, through any path, throws `OptionError`. `execution` can interrupt
  /// a write to a blocked pipe.
  explicit Outputs(const std::vector<std::filesystem::path>& inputs = {}, Execution execution = {});
  ~Outputs();
  Outputs(const Outputs&) = delete;
  Outputs& operator=(const Outputs&) = delete;

  /// Makes `directory` hold the results of this run alone: `commit` lists them in a manifest there,
  /// and removes those of the previous run of `command`. Throws `OptionError` where that would
  /// destroy an input, a modified result, or a result of another command. Within a directory that
  /// is already claimed, it does nothing.
  void claim_directory(const std::filesystem::path& directory, std::string_view command);

  /// Throws the `OptionError` that `create` would: if `path` is an input, or a file in a claimed
  /// directory that its manifest does not list.
  void validate_path(const std::filesystem::path& path) const;

  /// Creates a file and its parent directories. "-" is standard output.
  OutputFile& create(const std::filesystem::path& path);

  /// Creates a file with `content`.
  void write(const std::filesystem::path& path, std::string_view content);

  /// Renames every file to its final path, passes the paths to `on_commit`, and returns them. If
  /// anything throws, the old files are restored. Throws `InputError` if an input has been
  /// truncated.
  std::vector<std::filesystem::path> commit(
      const std::function<void(const std::vector<std::filesystem::path>&)>& on_commit = {});

 private:
  struct Input {
    std::filesystem::path path;
    Index size;
  };

  void create_directories(const std::filesystem::path& directory);
  [[nodiscard]] const Input* find_input(const std::filesystem::path& path) const;
  void check_input_sizes() const;
  /// Adds the manifest to the outputs, and returns the obsolete files.
  std::vector<std::filesystem::path> update_manifest(ResultDirectory& directory);

  Execution execution_;
  /// By device and inode.
  std::map<std::pair<std::uint64_t, std::uint64_t>, Input> inputs_;
  std::vector<std::unique_ptr<ResultDirectory>> result_directories_;
  std::vector<std::filesystem::path> created_directories_;
  std::vector<std::unique_ptr<OutputFile>> files_;
  std::set<std::filesystem::path> targets_;
};

}  // namespace unmix
