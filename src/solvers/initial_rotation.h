#pragma once

#include "optimization/problem.h"

namespace unmix {

/// Returns an approximately maximally non-Gaussian rotation, to initialise another method. It stops
/// on a subsample only if that has more than `min_samples` samples.
Matrix compute_initial_rotation(Problem& problem, const Matrix& start, Index min_samples);

}  // namespace unmix
