// Console output and signal handling for commands.
#pragma once

#include <chrono>
#include <string_view>

#include "arguments.h"
#include "json.h"
#include "unmix/outputs.h"

namespace unmix::cli {

/// Opens /dev/null on each closed descriptor from 0 to 2, so that no file is assigned that
/// descriptor and receives console output.
void reserve_standard_descriptors();

/// After this call, SIGINT, SIGTERM and SIGHUP make the library throw `Interrupted`.
void install_signal_handlers();

/// Terminates the process with the caught signal, so that a calling shell loop also stops.
[[noreturn]] void reraise_stop_signal();

/// Formats `count` with a pluralised `noun`: "1 channel", "2 channels".
std::string format_count(Index count, std::string_view noun);

/// A command prints its results as text and also stores them in `get_json()`. --json selects which
/// is output.
class Console {
 public:
  /// Adds --threads, --json and --quiet.
  void declare_arguments(Arguments& arguments);

  /// Returns the thread count and cancellation callback. Pass it to every long-running call.
  [[nodiscard]] Execution get_execution() const;

  /// Writes to standard output. Throws `OutputError` if that fails, unless the reader has exited.
  void print_text(std::string_view text) const;

  /// Prints a result line to standard output. Control characters, such as those in names from a
  /// file, are replaced with '?'.
  void print_line(std::string_view line);

  /// Prints `message` to standard error and appends it to "warnings" in the JSON.
  void print_warning(std::string_view message);

  /// Prints an informational `message` to standard error and appends it to "notes" in the JSON.
  void print_note(std::string_view message);
  void print_notes(const std::vector<std::string>& messages) {
    for (const std::string& message : messages) print_note(message);
  }

  /// Overwrites the progress line if standard error is a terminal, at most once per 100 ms.
  void print_progress(std::string_view line);

  /// The object that --json prints at the end.
  Json& get_json() { return json_; }

  /// Commits `outputs` unless a stop signal was caught, then prints their paths and the JSON. If
  /// printing fails, the previous files are restored. Must be a command's last step.
  void commit_outputs(Outputs& outputs);

  /// Called by `main` after a command returns or throws, respectively.
  void finalize_output();
  void print_error(std::string_view message);

 private:
  void print_diagnostic(std::string_view text) const;
  void print_file_names(const std::vector<std::filesystem::path>& paths);
  void clear_progress();

  int n_threads_ = 0;
  bool as_json_ = false;
  bool quiet_ = false;
  Json json_;
  Json warnings_ = Json::make_array();
  Json notes_ = Json::make_array();
  bool is_progress_visible_ = false;
  std::chrono::steady_clock::time_point last_progress_time_ = std::chrono::steady_clock::now();
};

}  // namespace unmix::cli
