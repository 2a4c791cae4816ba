// Tuning values of the solvers. Values without a stated source were chosen empirically; their
// combined effect is checked by bench/speed.py, bench/separation.py, bench/robustness.py and, in
// tests/python/, test_solvers.py, test_accuracy.py, test_robustness.py and test_hard_inputs.py.
#pragma once

#include <cstddef>

#include "unmix/types.h"

namespace unmix::tuning {

// Default tolerances: the largest gradient entry, and standard errors for `adaptive`.
inline constexpr double kDefaultTolerance = 1e-7;
inline constexpr double kDefaultAdaptiveTolerance = 0.1;

// The random start combines a number of samples that is linear in the dimension count.
inline constexpr int kRandomStartSamplesPerDimension = 2;
inline constexpr int kRandomStartBaseSamples = 62;

// Lower bounds on the Hessian approximations. They keep steps finite between sources that are
// nearly Gaussian (Ablin, Cardoso and Gramfort 2018).
inline constexpr double kMinContrastCurvature = 0.01;
inline constexpr double kMinHessianEigenvalue = 0.01;

// Significance of a curvature entry, in standard errors. With heavy tails a few entries exceed any
// threshold, so fewer than the false positive fraction are all ignored.
inline constexpr int kCurvatureSignificance = 3;
inline constexpr double kCurvatureFalsePositiveFraction = 0.05;

// `DescentOptions` of L-BFGS, except in the published algorithm, and of steepest descent.
inline constexpr int kLbfgsCurvatureInterval = 5;
inline constexpr double kLbfgsMaxStepSize = 0.3;
inline constexpr int kSteepestDescentCurvatureInterval = 100;
inline constexpr double kSteepestDescentMaxStepSize = 0.5;

// Growth and upper bound of the steepest descent rate where the curvature is not positive.
inline constexpr int kSteepestDescentRateGrowth = 2;
inline constexpr double kSteepestDescentMaxRate = 1e6;

// FastICA warm start: a row converges at a step below the angle, in radians, and an iteration
// stalls unless the negative loss grows by the gain factor.
inline constexpr double kWarmStartConvergenceAngle = 0.1;
inline constexpr double kWarmStartMinGain = 1.03;
inline constexpr int kWarmStartMaxStalledIterations = 4;

// From this component count on, the warm start uses log cosh with this parameter.
inline constexpr int kWarmStartLogCoshMinComponents = 48;
inline constexpr double kWarmStartLogCoshParameter = 0.3;

// FastICA halves its rate after `kMaxOscillations` consecutive steps whose two-step cosine distance
// is below `kOscillationDistanceRatio` times the one-step distance.
inline constexpr double kOscillationDistanceRatio = 0.1;
inline constexpr int kMaxOscillations = 3;

// FastICA falls back to L-BFGS if the gradient has not decreased by this factor in this many
// iterations.
inline constexpr int kPlateauGradientReduction = 2;
inline constexpr int kMaxPlateauIterations = 40;

// Saddle test: sample counts for ranking the pairs and for the trial rotations, and the iteration
// budget. Of m components, kSaddleBasePairs + m / kSaddleComponentsPerPair pairs are tested.
inline constexpr Index kSaddleScreeningSamples = 1024;
inline constexpr Index kSaddleTrialSamples = 4096;
inline constexpr int kMaxSaddleRounds = 3;
inline constexpr int kSaddleBasePairs = 3;
inline constexpr int kSaddleComponentsPerPair = 4;

// Escaping a saddle point about doubles the pair's contrast. A smaller gain indicates another local
// optimum.
inline constexpr double kMinSaddleGain = 1.2;

// Number of values from which the dependence test estimates its quantisation levels.
inline constexpr std::size_t kLevelProbeCount = 128;

// Assignment of known densities to rows: the sample count, and the grid of gains on each side of 1.
inline constexpr Index kAssignmentSamples = 8192;
inline constexpr int kAssignmentGainsPerOctave = 4;
inline constexpr int kAssignmentOctaves = 2;

// Gaussianity test: the initial sample count, its growth while the test is inconclusive, and the
// factor on the threshold for a subsample.
inline constexpr Index kGaussianityInitialSamples = 4096;
inline constexpr int kGaussianitySamplesPerComponent = 96;
inline constexpr int kGaussianitySampleGrowth = 8;
inline constexpr double kGaussianitySubsampleMargin = 1.5;

// The maximum of N J over k Gaussian components is about offset + k (slope + overfit sqrt(k / N)),
// fitted to simulations (docs/methods.md, "Gaussian components").
inline constexpr int kGaussianThresholdOffset = 6;
inline constexpr double kGaussianThresholdSlope = 1.2;
inline constexpr int kGaussianThresholdOverfit = 4;

// Tolerance of the initial rotation, in standard errors of a mean. The gradient's standard errors
// are several times smaller.
inline constexpr double kInitialRotationTolerance = 0.05;

// Sources with tails as heavy as Cauchy's exceed this negentropy, as do their mixtures.
inline constexpr double kHeavyTailNegentropy = 3;

// Iterations before the first separation test: from a cold start, and after a previous subsample.
inline constexpr int kColdStartSteps = 14;
inline constexpr int kWarmStartSteps = 4;

// Up to this many components, the descent on a short recording is cheap enough to run to
// convergence.
inline constexpr Index kMaxComponentsForFullDescent = 16;

// Spline density estimation: the minimum subsample size, and the sample count for the quartiles.
inline constexpr Index kMinLearningSamples = 8192;
inline constexpr Index kQuartileSamples = 1024;

// The adaptive gradient norm is at least the largest standardised entry over this ratio.
inline constexpr double kGradientMaxToMeanRatio = 15;

// `DescentOptions` of one adaptive round. The divisor applies to the tolerance.
inline constexpr int kStepsPerRound = 5;
inline constexpr int kRoundToleranceDivisor = 2;
inline constexpr double kRoundMaxStepSize = 0.5;

// Bounds on a round's displacement, relative to the tolerance: root mean square, and largest entry.
inline constexpr int kSmallDisplacementFactor = 4;
inline constexpr int kNegligibleDisplacementDivisor = 2;

// Loss plateau for m components. On the full data: a decrease below factor * tolerance * m in
// `kLossPlateauRounds` rounds. On a subsample: below (m * standard error)^2 / divisor in one round.
inline constexpr int kLossPlateauRounds = 3;
inline constexpr double kLossPlateauFactor = 1e-3;
inline constexpr int kSubsampleLossPlateauDivisor = 4;

// Basin search: the iteration budget, and an entropy decrease, in standard errors, that is unlikely
// to be noise. Small problems accept any decrease.
inline constexpr int kMaxBasins = 3;
inline constexpr double kSignificantEntropyGain = 0.5;
inline constexpr int kSmallProblemMaxComponents = 16;

// Pair search budget: samples (divided in an approximate fit), angles per 90 degrees, sweeps, and
// pairs in addition to one per component.
inline constexpr Index kMaxSearchSamples = 4096;
inline constexpr int kApproximateSearchDivisor = 2;
inline constexpr int kSearchAngles = 16;
inline constexpr int kMaxSearchSweeps = 4;
inline constexpr int kExtraSearchPairs = 2;

// The search skips pairs below this dependence, in standard deviations. A single pair is screened
// only from this sample count on.
inline constexpr double kMinPairDependence = 1.5;
inline constexpr int kMinPairScreeningSamples = 2000;

// Lower bound on the spacings, which prevents tied values from dominating the entropy.
inline constexpr double kMinEntropySpacing = 0.05;

// Coarse pair search: the sample count, the stride, and the entropy margin, in nats, by which the
// current angle must be optimal.
inline constexpr Index kMinCoarseSearchSamples = 480;
inline constexpr int kMaxCoarseSearchStride = 4;
inline constexpr double kCoarseEntropyMargin = 0.01;

// Cancelled peaks: the number of peaks compared, the fraction of a source's variance in its largest
// sample, the minimum mixing coefficient, and the relative deviation of an inlier from it.
inline constexpr Index kPeakCount = 9;
inline constexpr double kMinPeakVarianceFraction = 0.2;
inline constexpr double kMinPeakMixingCoefficient = 0.03;
inline constexpr double kPeakInlierTolerance = 0.75;

// The range of sample counts in which peaks are tested, and the sample count for the medians.
inline constexpr int kMinSamplesPerPeak = 10;
inline constexpr Index kMaxPeakTestSamples = 8 * kMaxSearchSamples;
inline constexpr int kPeakMedianSamples = 256;

// Cancellation: the largest relative increase in variance from removing one component, and the
// growth per iteration of the floor on the singular values.
inline constexpr double kMaxVarianceIncrease = 0.1;
inline constexpr double kSingularValueFloorGrowth = 1.1;

// Contrast fallback: weights for the rank dependence of each solution; the smallest product is
// selected. Both sets were tuned on bench/robustness.py. Ties bias the learned densities most and
// log cosh least. Without ties, the margin retains the learned densities on real data, where all
// solutions score about equally.
struct DependenceWeights {
  double learned;
  double skew;
  double log_cosh;
};
inline constexpr DependenceWeights kWeightsWithTies{2, 1.4, 1};
inline constexpr DependenceWeights kWeightsWithoutTies{0.8, 1, 1};

// With more components, each averages over so many channels that their ties disappear.
inline constexpr Index kMaxComponentsWithTies = 16;

// The fallback's picard-o tolerance, and the size of the dependence comparison.
inline constexpr double kFallbackTolerance = 1e-5;
inline constexpr Index kFallbackComparedComponents = 32;
inline constexpr int kFallbackSamplesWithTies = 4096;
inline constexpr int kFallbackSamplesWithoutTies = 1536;

// Two solutions differ from this squared sine between rows on: a value per component, and its
// bounds.
inline constexpr double kRowChangePerComponent = 1e-3;
inline constexpr double kRowChangeLowerBound = 0.01;
inline constexpr double kRowChangeUpperBound = 0.1;

// Components count as dependent from this rank dependence on; without ties, it must also exceed 1
// by this many standard deviations. With ties, larger correlations add a penalty.
inline constexpr double kMinRankDependence = 2;
inline constexpr int kRankDependenceSignificance = 7;
inline constexpr double kMaxPlausibleCorrelation = 0.2;

}  // namespace unmix::tuning
