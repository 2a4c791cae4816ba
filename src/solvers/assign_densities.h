#pragma once

#include "optimization/problem.h"

namespace unmix {

/// Permutes, scales and negates the rows of `rotation` so that row k best fits `densities[k]` at
/// scale 1. A single density applies to all rows. A descent cannot do this, because it never swaps
/// two sources.
Matrix assign_densities(Problem& problem, const Matrix& rotation,
                        const std::vector<Density>& densities);

}  // namespace unmix
