#pragma once

#include "solvers/solvers.h"

namespace unmix {

Solution solve_picard(Problem& problem, const Matrix& start, double tolerance);
Solution solve_picard_o(Problem& problem, const Matrix& start, double tolerance);

}  // namespace unmix
