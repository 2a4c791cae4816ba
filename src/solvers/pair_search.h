#pragma once

#include "optimization/problem.h"
#include "optimization/tuning.h"

namespace unmix {

/// A contrast can miss multimodal and skewed sources, which leaves a descent in a local minimum.
/// Rotates each dependent pair of unit rows to its minimum-entropy angle, if that angle is large
/// and reduces the entropy by more than `min_gain` / sqrt(samples) nats. Returns whether any pair
/// was rotated.
bool rotate_to_min_entropy(Subsample& subsample, Matrix& unmixing, double min_gain);

}  // namespace unmix
