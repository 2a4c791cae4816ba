// Tuning values of the diagnostics. Values without a stated source were chosen empirically; their
// combined effect is checked by tests/python/test_autocorrelation.py.
#pragma once

#include "unmix/types.h"

namespace unmix::tuning {

// Time blocks for the gradient's variance. Blocks of `kCorrelationTimesPerBlock` correlation times
// are nearly independent, and longer ones only cost more.
inline constexpr Index kGradientBlockCount = 16;
inline constexpr double kCorrelationTimesPerBlock = 32;
inline constexpr int kMinGradientBlockLength = 512;

// The overall effective sample count is the upper 1 / divisor quantile over the components.
inline constexpr int kEffectiveCountQuantileDivisor = 10;

}  // namespace unmix::tuning
