#pragma once

#include "solvers/solvers.h"

namespace unmix {

/// A small step does not prove an optimum: two equally mixed sources are a saddle point (Tichavsky,
/// Koldovsky and Oja 2006). If `options.saddle_test` is set, rotates candidate pairs by 45 degrees,
/// accepts the rotations that significantly increase the contrast, and calls `resume` to converge
/// again.
void escape_saddle_points(Problem& problem, Solution& solution,
                          const std::function<void(Subsample&)>& resume);

}  // namespace unmix
