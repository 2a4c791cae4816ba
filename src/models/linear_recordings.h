// Recordings that are computed from another as they are read.
#pragma once

#include "unmix/matrix.h"
#include "unmix/recording.h"

namespace unmix {

/// weights (x - centre) + offset, for each sample x of the input.
RecordingPtr make_affine_recording(RecordingInfo info, RecordingPtr input, const Vector& centre,
                                   const Matrix& weights, const Vector& offset);

/// x - mixing unmixing (x - mean), where `mixing` and `unmixing` hold the components to remove.
RecordingPtr make_cleaned_recording(const RecordingPtr& input, const Vector& mean,
                                    const Matrix& unmixing, const Matrix& mixing);

}  // namespace unmix
