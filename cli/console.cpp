#include "console.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <format>
#include <tuple>
#include <utility>

namespace unmix::cli {
namespace {

constexpr int kMaxThreads = 1024;
constexpr std::size_t kMaxListedFiles = 6;

std::atomic<int> stop_signal = 0;

std::string format_line(std::string_view prefix, std::string_view line) {
  std::string safe(line);
  std::ranges::replace_if(
      safe, [](unsigned char byte) { return byte < ' ' && byte != '\n' && byte != '\t'; }, '?');
  return std::format("{}{}\n", prefix, safe);
}

}  // namespace

void reserve_standard_descriptors() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // Open with the opposite access mode, so that I/O on the descriptor still fails.
    const int flags = descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY;
    if (fcntl(descriptor, F_GETFD) < 0) std::ignore = open("/dev/null", flags);
  }
}

void install_signal_handlers() {
  // These signals would terminate the process and leave temporary files; if ignored, the write
  // fails instead.
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_IGN);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    // Preserve an inherited SIG_IGN, as under nohup or in a script's background job.
    if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN) continue;
    action.sa_handler = [](int number) { stop_signal = number; };
    action.sa_flags = 0;  // Without SA_RESTART, a blocking read of standard input is interrupted.
    sigaction(signal, &action, nullptr);
  }
}

void reraise_stop_signal() {
  std::signal(stop_signal, SIG_DFL);
  std::raise(stop_signal);
  std::_Exit(128 + stop_signal);
}

std::string format_count(Index count, std::string_view noun) {
  return std::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

void Console::declare_arguments(Arguments& arguments) {
  arguments.begin_group("Execution");
  arguments.add_custom_option(
      "--threads", "T", "Thread count (default: all cores)", [this](const std::string& text) {
        parse_value(text, n_threads_);
        if (n_threads_ > kMaxThreads) {
          throw OptionError(std::format("the thread count must be at most {}", kMaxThreads));
        }
      });
  arguments.add_flag("--json", "Print the result as JSON", as_json_);
  arguments.add_flag("-q,--quiet", "Print only warnings and errors", quiet_);
}

Execution Console::get_execution() const {
  return {.n_threads = n_threads_, .should_stop = [] { return stop_signal != 0; }};
}

void Console::print_text(std::string_view text) const {
  const std::error_code error = write_to_descriptor(STDOUT_FILENO, text, get_execution());
  // Ignore EPIPE, as after `| head`, so that the output files are still written.
  if (error && error != std::errc::broken_pipe) {
    throw OutputError(std::format("can't write standard output: {}", error.message()));
  }
}

void Console::print_diagnostic(std::string_view text) const {
  // An error on standard error can't be reported anywhere.
  std::ignore = write_to_descriptor(STDERR_FILENO, text, get_execution());
}

void Console::print_line(std::string_view line) {
  clear_progress();
  if (!as_json_ && !quiet_) print_text(format_line("", line));
}

void Console::print_warning(std::string_view message) {
  clear_progress();
  warnings_.push_back(message);
  print_diagnostic(format_line("warning: ", message));
}

void Console::print_note(std::string_view message) {
  clear_progress();
  notes_.push_back(message);
  if (!as_json_ && !quiet_) print_diagnostic(format_line("note: ", message));
}

void Console::print_progress(std::string_view line) {
  const auto now = std::chrono::steady_clock::now();
  if (quiet_ || now - last_progress_time_ < std::chrono::milliseconds(100)) return;
  last_progress_time_ = now;
  if (isatty(STDERR_FILENO) == 0) return;
  print_diagnostic(std::format("\r{}\x1b[K", line));
  is_progress_visible_ = true;
}

void Console::clear_progress() {
  if (is_progress_visible_) print_diagnostic("\r\x1b[K");
  is_progress_visible_ = false;
}

void Console::commit_outputs(Outputs& outputs) {
  if (stop_signal != 0) throw Interrupted();
  outputs.commit([this](const std::vector<std::filesystem::path>& paths) {
    print_file_names(paths);
    finalize_output();
  });
}

void Console::print_file_names(const std::vector<std::filesystem::path>& paths) {
  std::vector<std::string> names(paths.begin(), paths.end());
  json_.set("files", names);
  if (std::ranges::find(names, "-") != names.end()) {
    as_json_ = false;  // Standard output contains the data.
    quiet_ = true;
  }
  if (names.size() > kMaxListedFiles) {
    const std::size_t n_omitted = names.size() - (kMaxListedFiles - 1);
    names.resize(kMaxListedFiles);
    names.back() = std::format("and {} more", n_omitted);
  }
  if (!names.empty()) print_line(std::format("Wrote {}", join_with_commas(names)));
}

void Console::finalize_output() {
  clear_progress();
  json_.set("warnings", warnings_).set("notes", notes_);
  // Print the JSON only once: both `commit_outputs` and `main` call this function.
  if (std::exchange(as_json_, false)) print_text(format_line("", json_.to_string()));
}

void Console::print_error(std::string_view message) {
  try {
    clear_progress();
    print_diagnostic(format_line("unmix: ", message));
  } catch (const Interrupted&) {
    reraise_stop_signal();  // Standard error is blocked.
  }
}

}  // namespace unmix::cli
