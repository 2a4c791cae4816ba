#pragma once

#include "solvers/solvers.h"

namespace unmix {

/// Where one event dominates the variance, components can correlate so strongly that they cancel
/// on the channels, and removing one adds variance. This decorrelates the unit rows of `solution`
/// just enough that no removal adds over 10%, and updates its learned densities and `mixing`.
void limit_cancellation(Problem& problem, const Whitening& whitening, Solution& solution,
                        Matrix& mixing);

}  // namespace unmix
