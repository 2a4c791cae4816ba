#include "report/fit/command.h"

#include <algorithm>
#include <format>

namespace unmix::report {
namespace {

bool is_shell_safe(char byte) {
  return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
         (byte >= '0' && byte <= '9') || std::string_view("_./,:+-").contains(byte);
}

/// False for control characters and invalid UTF-8, which HTML would corrupt or hide from the user
/// who pastes the command.
bool is_printable(std::string argument) {
  std::ranges::replace_if(
      argument, [](char byte) { return byte == '"' || byte == '\\'; }, '_');
  return std::format("{:?}", argument) == '"' + argument + '"';
}

/// Quotes `path`, and prepends "./" if it would be parsed as an option. "-" is standard input and
/// is unchanged.
std::string quote_path(const std::string& path) {
  return quote_shell_argument(path.starts_with('-') && path != "-" ? "./" + path : path);
}

}  // namespace

std::string quote_shell_argument(std::string_view argument) {
  if (!argument.empty() && std::ranges::all_of(argument, is_shell_safe))
    return std::string(argument);
  const bool printable = is_printable(std::string(argument));
  std::string quoted = printable ? "'" : "$'";
  for (const char byte : argument) {
    if (printable) {
      quoted += byte == '\'' ? std::string(R"('\'')") : std::string(1, byte);
    } else if (is_shell_safe(byte)) {
      quoted += byte;
    } else {
      quoted += std::format("\\{:03o}", static_cast<unsigned char>(byte));
    }
  }
  return quoted + "'";
}

CommandTemplate make_command_template(const std::optional<CleanCommand>& clean) {
  if (!clean) return {"cleaned = ica.remove(X, [", "])"};
  std::string prefix = "unmix clean " + quote_path(clean->model);
  for (const std::string& input : clean->inputs) prefix.append(" ").append(quote_path(input));
  for (const std::string& option : clean->options)
    prefix.append(" ").append(quote_shell_argument(option));
  return {prefix + " --remove ", " -o " + quote_path(clean->output)};
}

}  // namespace unmix::report
