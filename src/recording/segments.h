#pragma once

#include <vector>

#include "core/thread_pool.h"
#include "unmix/recording.h"

namespace unmix {

/// A sample range that is filtered continuously or, if `is_missing`, a run of non-finite rows.
struct FilterSegment {
  Range samples;
  bool is_missing = false;
};

/// The runs of rows in which every channel has its value in `zeros`, unless such rows are common.
std::vector<Range> find_gaps(const Recording& recording, const std::vector<double>& zeros,
                             ThreadPool& thread_pool);

/// Splits `recording` at its breaks, at the endpoints of `segment_boundaries`, and around zero gaps
/// and non-finite rows.
std::vector<FilterSegment> find_segments(const Recording& recording,
                                         const std::vector<Range>& segment_boundaries,
                                         ThreadPool& thread_pool);

}  // namespace unmix
