// The effective sample count of autocorrelated signals, and the resulting variance inflation.
#pragma once

#include <functional>
#include <vector>

#include "core/thread_pool.h"
#include "unmix/matrix.h"

namespace unmix {

/// Signals of which only a few thousand samples are ever read.
struct TimeSeries {
  Index sample_count = 0;
  /// Returns one signal per row and one column per index.
  std::function<Matrix(std::vector<Index> indices)> gather;
};

/// Whether any signal correlates with itself at lag 1 or 2. Reads 512 samples.
bool is_autocorrelated(const TimeSeries& series);

/// For each signal, the sum of rho(lag)^`hermite_order` over all lags: the factor by which
/// autocorrelation inflates the variance of a statistic of that order (Lomnicki 1961).
/// `hermite_order` is 2 or 4.
Vector estimate_variance_inflation(const TimeSeries& series, int hermite_order,
                                   ThreadPool& thread_pool);

/// For each signal of unit variance, the number of independent samples that would determine its
/// negentropy equally well.
Vector estimate_effective_sample_counts(const TimeSeries& series, ThreadPool& thread_pool);

}  // namespace unmix
