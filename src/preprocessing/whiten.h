// Screening and whitening. Neither validates `preparation`.
#pragma once

#include "core/thread_pool.h"
#include "unmix/fit.h"

namespace unmix {

WhitenedData whiten(const Recording& recording, const Preparation& preparation,
                    ThreadPool& thread_pool);

/// The results of the screening step of `whiten`.
struct ScreeningResult {
  /// `Preparation::leave_out`, and the invalid rows.
  std::vector<Range> excluded_rows{};
  std::vector<Finding> findings{};
  /// The result of `estimate_rounding_variances`.
  Vector rounding{};
};

/// Screens a recording on this machine as `whiten` does, and stores no copy of it.
ScreeningResult screen_recording(const Recording& recording, const Preparation& preparation,
                                 ThreadPool& thread_pool);

}  // namespace unmix
