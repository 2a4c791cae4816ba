#pragma once

#include "solvers/solvers.h"

namespace unmix {

Solution solve_fastica(Problem& problem, const Matrix& start, double tolerance);

}  // namespace unmix
