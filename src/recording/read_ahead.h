#pragma once

#include "unmix/recording.h"

namespace unmix {

/// Adds read-ahead buffering to a recording with a per-channel overhead on each read, such as a
/// system call. A thread's short sequential reads are served from one long read.
RecordingPtr add_read_ahead(const RecordingPtr& recording);

}  // namespace unmix
