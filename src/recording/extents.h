#pragma once

#include <vector>

#include "unmix/recording.h"

namespace unmix {

/// The minimum and maximum finite value of a channel. `low > high` if it has none.
struct Extent {
  double low;
  double high;
  /// The index of the first non-finite sample, or the sample count if there is none.
  Index first_missing;
};

std::vector<Extent> find_extents(const Recording& recording, const Execution& execution);

/// Returns the maximum magnitude in `extents`, or 0.
double compute_max_magnitude(const std::vector<Extent>& extents);

}  // namespace unmix
