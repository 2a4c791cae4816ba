#pragma once

#include <vector>

#include "core/thread_pool.h"
#include "unmix/matrix.h"

namespace unmix {

struct DependentPair {
  Index first = 0;
  Index second = 0;
  /// In standard deviations above the expected value for independent sources.
  double dependence = 0;
};

/// Returns the `count` most dependent row pairs in descending order, by Pearson's chi-squared test
/// on the contingency table of their octiles. The test is cheap and detects dependence of any form.
std::vector<DependentPair> find_top_dependent_pairs(const Matrix& sources, Index count,
                                                    ThreadPool& thread_pool);

/// Applies a Givens rotation by `angle` to rows `first` and `second`.
void rotate_row_pair(Matrix& rows, Index first, Index second, double angle);

}  // namespace unmix
