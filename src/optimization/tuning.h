// Tuning values of the descent and the subsample schedule. Values without a stated source were
// chosen empirically; their combined effect is checked by bench/speed.py, bench/separation.py,
// tests/python/test_solvers.py and tests/python/test_accuracy.py.
#pragma once

#include <cstddef>

#include "unmix/types.h"

namespace unmix::tuning {

// Line search and L-BFGS. More correction pairs did not help on EEG.
inline constexpr int kMaxLineSearchHalvings = 10;
inline constexpr std::size_t kLbfgsHistorySize = 7;

// Precision limits. The margins multiply the relative rounding error of a pass; a gradient at its
// floor for `kMaxRoundingStallIterations` iterations switches the passes to float64.
inline constexpr int kLossRoundingMargin = 2;
inline constexpr int kGradientRoundingMargin = 10;
inline constexpr int kFloat64RoundingEpsilons = 8;
inline constexpr int kMaxRoundingStallIterations = 8;

// The first subsample for m dimensions has max(kMinSubsampleSize, kSubsampleSizePerDimension m, m^2
// numerator / denominator) samples.
inline constexpr int kMinSubsampleSize = 1024;
inline constexpr int kSubsampleSizePerDimension = 48;
inline constexpr int kQuadraticSubsampleNumerator = 3;
inline constexpr int kQuadraticSubsampleDenominator = 4;

// Subsample sizes are the sample count over powers of `kSubsampleGrowthFactor`. The minimum growth
// is `kFastSubsampleGrowth` after convergence within `kFastConvergenceSteps`, otherwise numerator /
// denominator.
inline constexpr Index kSubsampleGrowthFactor = 4;
inline constexpr int kFastConvergenceSteps = 2;
inline constexpr int kFastSubsampleGrowth = 12;
inline constexpr int kSubsampleGrowthNumerator = 5;
inline constexpr int kSubsampleGrowthDenominator = 2;

// Minimum ratio of the sample count to a subsample's size: in the schedule, and for any subsample.
inline constexpr int kMinScheduledSubsampleRatio = 3;
inline constexpr int kMinSubsampleRatio = 2;

// Rare events can be strongly under- or over-represented in a subsample. It is rejected if a row of
// its whitening matrix reaches this norm.
inline constexpr double kMaxSubsampleWhiteningGain = 5;

// The fit to a subsample ends at a step below the standard error over this divisor.
inline constexpr int kMinStepDivisor = 2;

// Tolerance of an approximate adaptive fit, in standard errors. A tolerance of at least this value
// sets `SolverModes::is_approximate`.
inline constexpr double kLooseTolerance = 0.5;

}  // namespace unmix::tuning
