#pragma once

#include "io/recording_file.h"

namespace unmix {

/// Throws an `InputError` that names the format and how to convert it, if the file is in a
/// well-known format that unmix does not read.
void reject_unsupported_format(const FileSource& source);

}  // namespace unmix
