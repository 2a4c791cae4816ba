#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "unmix/report.h"

namespace unmix::report {

/// Quotes `argument`, which may contain any bytes, as a single POSIX shell word.
std::string quote_shell_argument(std::string_view argument);

/// The text before and after the list of components.
struct CommandTemplate {
  std::string prefix{};
  std::string suffix{};
};

CommandTemplate make_command_template(const std::optional<CleanCommand>& clean);

}  // namespace unmix::report
