#pragma once

#include "solvers/solvers.h"

namespace unmix {

/// Learned densities can fit ties, saturation or a shared event instead of independence. Compares
/// the rank dependence of the unit rows `learned` with that of `initial_rotation`, their initial
/// value. If the comparison does not favour `learned`, runs picard-o from `start` and returns its
/// solution if that is more independent. `problem.progress` then describes that run.
std::optional<Solution> find_contrast_fallback(Problem& problem, const Matrix& learned,
                                               const Matrix& initial_rotation, const Matrix& start);

}  // namespace unmix
