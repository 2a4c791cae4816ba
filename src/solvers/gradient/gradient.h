#pragma once

#include "solvers/solvers.h"

namespace unmix {

Solution solve_gradient(Problem& problem, const Matrix& start, double tolerance);

}  // namespace unmix
