// The effect of autocorrelation on a solution's sampling error.
#pragma once

#include "solvers/solvers.h"

namespace unmix {

/// `Autocorrelation::effective_sample_counts` for sources of unit variance. Empty if no source is
/// autocorrelated.
Vector count_effective_samples(Problem& problem, const Matrix& unmixing);

/// One count for the whole recording: the upper decile. Its bandwidth limits every component, while
/// drift and rhythms lower the count only of those that hold them.
Index get_overall_sample_count(Vector effective_counts);

/// `Autocorrelation::variance_inflation`: for each entry of the unmixing matrix, the variance of
/// its Newton step over time blocks, divided by what independent samples would give.
Matrix estimate_pairwise_inflation(Problem& problem, const Solution& solution,
                                   const Vector& effective_counts);

}  // namespace unmix
