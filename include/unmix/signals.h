// Recordings derived from other recordings.
#pragma once

#include <vector>

#include "unmix/export.h"
#include "unmix/recording.h"

namespace UNMIX_EXPORT unmix {

/// The given `channels` of `recording`, in that order.
RecordingPtr select_channels(const RecordingPtr& recording, const std::vector<Index>& channels);

/// Concatenates `recordings` in time, with a break between them. Their sampling rates and channel
/// counts must match.
RecordingPtr concatenate_samples(const std::vector<RecordingPtr>& recordings);

/// The channels of all `recordings`, truncated to the shortest. Their sampling rates must match.
RecordingPtr concatenate_channels(const std::vector<RecordingPtr>& recordings);

/// Filters forwards and backwards, for zero phase. The call reads `recording` three times, and then
/// caches only the most recent few megabytes of the result. No filter runs across a break, an edge
/// of a range in `segment_boundaries`, a gap of zeros or a non-finite row. Throws `OptionError` if
/// the sampling rate is unknown or too low.
RecordingPtr filter_recording(const RecordingPtr& recording, const Filters& filters,
                              const std::vector<Range>& segment_boundaries = {},
                              const Execution& execution = {});

/// Describes `filters`, such as "a 1 Hz high-pass and a notch at 50 Hz".
std::string describe_filters(const Filters& filters);

}  // namespace unmix
