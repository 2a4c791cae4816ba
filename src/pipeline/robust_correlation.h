#pragma once

#include <vector>

#include "unmix/matrix.h"
#include "unmix/recording.h"

namespace unmix {

/// The correlation of each channel with the last one; 0 if either is constant.
struct ReferenceCorrelations {
  Vector all_windows;
  /// Without the few two-second windows in which either channel has an outlying energy.
  Vector inlier_windows;
};

/// Over the finite rows outside `excluded`.
ReferenceCorrelations correlate_with_last_channel(const Recording& recording,
                                                  const std::vector<Range>& excluded,
                                                  const Execution& execution);

/// The intervals in which the single-channel recording `channel` is constant, as at an amplifier's
/// limit. Empty if they are so frequent that they are part of the signal.
std::vector<Range> find_saturated_intervals(const Recording& channel);

}  // namespace unmix
