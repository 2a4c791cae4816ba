#pragma once

#include "io/recording_file.h"

namespace unmix {

/// Applies the channel types and bad-channel flags of the BIDS sidecar `*_channels.tsv`, if it
/// exists.
void apply_bids_channels(const FileSource& source, RecordingFile& file);

}  // namespace unmix
