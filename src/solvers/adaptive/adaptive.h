#pragma once

#include "solvers/solvers.h"

namespace unmix {

Solution solve_adaptive(Problem& problem, const Matrix& start, double tolerance);

/// Learns one density per row of `unmixing`, whose rows have unit norm.
std::vector<Density> learn_densities(Subsample& subsample, const Matrix& unmixing);

}  // namespace unmix
