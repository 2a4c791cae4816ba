// Recording adapters, from which readers and writers compose recordings.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "unmix/recording.h"

namespace unmix {

using ReadFunction = std::function<void(Index first, Rows<double> out)>;
using LocateFunction = std::function<std::string(Index sample)>;

/// If `locate` is empty, a sample is located by its index, and by its time if the sampling rate is
/// known.
RecordingPtr make_recording(RecordingInfo info, ReadFunction read, LocateFunction locate = {});

/// Locates samples as `recording` does.
LocateFunction make_locate_function(RecordingPtr recording);

/// Returns the same values with the metadata `info`, which may have fewer samples.
RecordingPtr replace_info(const RecordingPtr& recording, RecordingInfo info);

/// Multiplies each channel by its entry of `gains`.
RecordingPtr apply_channel_gains(const RecordingPtr& recording, std::vector<double> gains);

/// Returns only the range `samples` of `recording`.
RecordingPtr slice_recording(const RecordingPtr& recording, Range samples);

/// Returns `recording` with its `channels` replaced by the channels of `values`.
RecordingPtr replace_channels(const RecordingPtr& recording, const std::vector<Index>& channels,
                              const RecordingPtr& values);

/// Returns the indices 0 to `count - 1`.
std::vector<Index> make_indices(Index count);

/// Appends `range`, or extends the last range if the two are adjacent.
inline void append_range(std::vector<Range>& ranges, Range range) {
  if (ranges.empty() || ranges.back().end != range.begin) return ranges.push_back(range);
  ranges.back().end = range.end;
}

}  // namespace unmix
