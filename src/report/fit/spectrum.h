#pragma once

#include <vector>

#include "unmix/matrix.h"
#include "unmix/recording.h"

namespace unmix {
class ThreadPool;
}

namespace unmix::report {

struct Spectra {
  /// Positive, in Hz, or in cycles per sample if the sampling rate is unknown. Empty if there is no
  /// valid segment.
  std::vector<double> frequencies{};
  /// The one-sided power density, a row for each channel.
  Matrix power{};
};

/// Welch's estimate from a bounded number of segments, sampled across `recording`. No segment
/// crosses a break, and segments with non-finite values are skipped.
Spectra compute_spectra(const Recording& recording, ThreadPool& thread_pool);

}  // namespace unmix::report
