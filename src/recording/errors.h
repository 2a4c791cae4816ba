#pragma once

#include <string>

#include "unmix/recording.h"

namespace unmix {

/// Returns an `InputError` for `cause`, prefixed with the recording's source name if it has one.
inline InputError make_input_error(const Recording& recording, const std::string& cause) {
  const std::string& source_name = recording.info().source_name;
  return InputError{source_name.empty() ? cause : source_name + ": " + cause};
}

}  // namespace unmix
