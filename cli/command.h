// To add a command, add a file to commands/ and an entry to UNMIX_COMMANDS.
#pragma once

#include <cstdint>
#include <memory>

#include "arguments.h"
#include "console.h"

namespace unmix::cli {

enum class ExitCode : std::uint8_t {
  success = 0,
  input_error = 1,
  usage_error = 2,
  not_converged = 3,  ///< The output is still written.
};

class Command {
 public:
  virtual ~Command() = default;

  /// Every command also gets --threads, --json and --quiet, through `Console`.
  virtual void declare_arguments(Arguments& arguments) = 0;

  /// An `OptionError` exits with `usage_error`, and any other exception with `make_input_error`.
  virtual ExitCode run(Console& console) = 0;
};

/// All commands, in --help order. The factory of command `fit` is `make_fit_command`.
#define UNMIX_COMMANDS(COMMAND)                                                   \
  COMMAND(fit, "Separate recordings, and write the model and the sources")        \
  COMMAND(apply, "Write the sources of new data")                                 \
  COMMAND(clean, "Write a recording without some components")                     \
  COMMAND(match, "Pair the components of two models")                             \
  COMMAND(causal, "Estimate the causal graph of a table's columns")               \
  COMMAND(export, "Write a model's weights for EEGLAB")                           \
  COMMAND(info, "List a recording's channels")                                    \
  COMMAND(convert, "Write a recording in another format")                         \
  COMMAND(measure, "Measure how non-Gaussian and how dependent the channels are") \
  COMMAND(demo, "Run the classic experiment, and write a page that explains it")  \
  COMMAND(mix, "Mix signals to experiment on, and write the true matrix")

#define UNMIX_DECLARE_COMMAND(name, help) std::unique_ptr<Command> make_##name##_command();
UNMIX_COMMANDS(UNMIX_DECLARE_COMMAND)
#undef UNMIX_DECLARE_COMMAND

/// Returns the command that `argv` selects, with its options parsed. For --help or --version,
/// prints the text and returns null. Throws `OptionError`.
std::unique_ptr<Command> parse_command_line(int argc, const char* const* argv, Console& console);

}  // namespace unmix::cli
