// Per-source summary data for the report. Its size is independent of the sample count.
#pragma once

#include <vector>

#include "unmix/matrix.h"
#include "unmix/recording.h"

namespace unmix {
class ThreadPool;
}

namespace unmix::report {

/// Consecutive samples of one source, starting at index `first`.
struct PeakWindow {
  Index first = 0;
  std::vector<double> values{};
};

/// Each matrix has a row for each source.
struct ComponentStatistics {
  /// The minimum and maximum in each of equal-length segments; infinite if a segment has no finite
  /// value.
  Matrix minima{};
  Matrix maxima{};
  /// The window around each source's largest absolute value.
  std::vector<PeakWindow> peaks{};
  /// A subsample of the complete recording, with finite values only.
  Matrix sample{};
};

/// Returns a view of `sources` that reads NaN in `gaps`, the samples excluded from the fit.
RecordingPtr mask_ranges(RecordingPtr sources, std::vector<Range> gaps);

/// Reads `sources` in one pass. A peak window has at most `window_length` samples.
ComponentStatistics compute_component_statistics(const Recording& sources, Index window_length,
                                                 ThreadPool& thread_pool);

}  // namespace unmix::report
