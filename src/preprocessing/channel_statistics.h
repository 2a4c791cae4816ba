// The first pass over a recording: its moments, a sample of its rows, and its invalid rows.
#pragma once

#include "backends/backend.h"

namespace unmix {

struct ChannelStatistics {
  Index n_samples = 0;
  /// Zero if the data is not to be centred; the second moments are then about zero.
  Vector mean{};
  Vector variances{};
  /// Empty unless `with_covariance` is true.
  Matrix covariance{};
  /// Raw rows, one per column, sampled evenly from the entire recording.
  Matrix sample{};
  /// Rows with NaN or infinity. If there are any, the other fields are invalid.
  std::vector<Range> missing{};
  /// Runs of all-zero rows that look like padding or drop-outs.
  std::vector<Range> zero_gaps{};
};

/// Throws at the first missing value, unless `preparation.skip_missing` is true.
ChannelStatistics compute_channel_statistics(const Backend& backend, const Preparation& preparation,
                                             bool with_covariance, ThreadPool& thread_pool);

}  // namespace unmix
