// Tuning values of screening, rank estimation and whitening. Values without a stated source were
// chosen empirically; their combined effect is checked by bench/robustness.py and, in
// tests/python/, test_glitch_screening.py, test_rank_estimation.py, test_robustness.py and
// test_hard_inputs.py.
#pragma once

#include <cstddef>

#include "unmix/types.h"

namespace unmix::tuning {

// Number of rows from which the channel offsets are estimated.
inline constexpr int kOffsetSampleRows = 15;

// Size of `ChannelStatistics::sample`. With a covariance, `kStatisticsSampleRows` is the minimum.
// Without one it is the maximum, and `kStatisticsSampleValues` limits rows times channels.
inline constexpr int kStatisticsSampleRows = 4096;
inline constexpr int kStatisticsRowsPerChannel = 4;
inline constexpr Index kStatisticsSampleValues = Index{1} << 20;
inline constexpr int kMinStatisticsSampleRows = 128;

// Gaps of all-zero rows. If over 1 / divisor of the rows are zero, they must form at most
// `kMaxGapCount` runs, and some channel's squared mean must exceed the ratio times its variance.
inline constexpr Index kMinGapLength = 8;
inline constexpr Index kMaxGapCount = 16;
inline constexpr int kFrequentZeroRowsDivisor = 10;
inline constexpr int kGapSquaredMeanRatio = 9;

// Defaults of `RobustMetricOptions`, and the distance beyond which a row is an outlier in that
// metric.
inline constexpr double kMetricTailFraction = 0.005;
inline constexpr double kMetricRidge = 1e-9;
inline constexpr double kOutlierDistance = 3;

// Estimation of a `RobustMetric`: the minimum rank of an upper quantile, the rows needed for a
// covariance, the initial inlier limit in channel ranges, and the iteration budget.
inline constexpr int kMinQuantileRank = 3;
inline constexpr int kMetricMinRowsPerChannel = 4;
inline constexpr int kMetricInitialInlierLimit = 3;
inline constexpr int kMetricRounds = 2;

// A channel's variance is inflated below this ratio of median absolute deviation to standard
// deviation, which is 0.67 for a Gaussian and 0.49 for Laplace.
inline constexpr double kMinDeviationRatio = 0.33;
inline constexpr int kDeviationRatioSamples = 96;

// The coarse metric that finds a gap in the distances: its sample size and its options.
inline constexpr int kCoarseMetricMinRows = 512;
inline constexpr int kCoarseMetricRowsPerChannel = 6;
inline constexpr double kCoarseMetricTailFraction = 0.2;
inline constexpr double kCoarseMetricRidge = 0.01;

// Bounds on the rows beyond a gap in the distances. A fraction below the minimum does not affect
// the default `RobustMetric`; the maximum applies to all glitches.
inline constexpr int kMinContaminatedRows = 3;
inline constexpr double kMinContaminatedFraction = 0.004;
inline constexpr double kMaxGlitchFraction = 0.15;

// A gap after `count` rows spans width = 1 + count / divisor ranks. Its distance ratio must exceed
// the minimum, and count * log(ratio) must exceed offset + slope * width.
inline constexpr int kDistanceGapWidthDivisor = 8;
inline constexpr double kMinDistanceGapRatio = 2;
inline constexpr int kDistanceGapOffset = 12;
inline constexpr int kDistanceGapSlope = 2;

// The gap distance is this fraction of the smallest outlier distance in the sample. It lowers the
// outlier threshold to no less than `kMinOutlierDistance`.
inline constexpr double kGapDistanceMargin = 0.9;
inline constexpr double kMinOutlierDistance = kOutlierDistance / 2;

// Fewer samples cannot define the inliers, so they are not screened for glitches.
inline constexpr Index kMinGlitchScreeningSamples = 100;

// A panel's peak squared norm can be a glitch from `kDominantSquaredNorm` on, or from the ratio
// times the upper quantile of the peaks. The tail fraction is 1 - 0.995^64.
inline constexpr double kDominantSquaredNorm = 200;
inline constexpr int kOutlierPeakRatio = 4;
inline constexpr double kPanelTailFraction = 0.27;

// A run of outliers is abrupt if a jump exceeds its largest distance over this divisor.
inline constexpr int kAbruptJumpDivisor = 2;

// Power-law tail: its anchor quantile, and the growth per decade below which it is light. A glitch
// exceeds the expected maximum of the sample count times a factor.
inline constexpr double kPowerLawTailFraction = 0.005;
inline constexpr double kMaxLightTailRatio = 3.5;
inline constexpr int kSingleChannelSampleFactor = 10;
inline constexpr int kLightTailSampleFactor = 100;

// An outlier is in a single channel if correcting it leaves less than its distance over this
// divisor.
inline constexpr int kSingleChannelResidualDivisor = 100;

// A run of outliers is a waveform given this length, this deviation of its log distances, and at
// most this ratio of their mean squared difference to their variance.
inline constexpr Index kMinWaveformLength = 16;
inline constexpr double kMinWaveformDeviation = 0.05;
inline constexpr double kMaxWaveformRoughness = 0.8;

// Maximum number of outliers that are clustered into lines.
inline constexpr Index kMaxClusteredOutliers = 1024;

// Rounding and saturation bend a line of outliers by up to about 8 degrees. That tolerance holds
// only among peaks of comparable size, so that it does not admit much larger glitches.
inline constexpr double kMaxLineSquaredSine = 0.02;
inline constexpr double kMaxLinePeakRatio = 4;

// Outliers are paired up to this ratio of lengths. A line's neighbourhood has twice its angular
// tolerance, which is this factor on the squared sine.
inline constexpr double kMaxLineLengthRatio = 10;
inline constexpr int kLineNeighbourhoodFactor = 4;

// A line is significant if it holds most of its neighbourhood, and that holds over this fraction of
// the candidates.
inline constexpr int kDominantLineDenominator = 4;
inline constexpr int kDominantLineNumerator = 3;

// Otherwise it must hold 1 / (divisor * channels) of the candidates, this fraction of its
// neighbourhood, and this many standard deviations more members than by chance.
inline constexpr int kLineCandidateDivisor = 2;
inline constexpr int kDenseLineDenominator = 3;
inline constexpr int kDenseLineNumerator = 2;
inline constexpr double kLineSignificance = 2.9;

// A line is the only one if it holds this fraction of the outliers.
inline constexpr int kOnlyLineDenominator = 10;
// The search for a line among the smallest outliers halves their count down to this.
inline constexpr int kMinHiddenLineCandidates = 4;
inline constexpr int kOnlyLineNumerator = 9;

// Ties are rare among the inliers below 1 / divisor of the compared pairs.
inline constexpr int kRareTieDivisor = 10;

// Match of a peak with a hardware fault: the floor on the residual's threshold, the probability of
// a chance match, and the angle, in radians, within which the match is exact.
inline constexpr double kHardwareResidualFloor = 0.15;
inline constexpr double kMaxCoincidenceProbability = 0.01;
inline constexpr double kExactHardwareAngle = 0.03;

// A peak adds a dimension only if the inliers' relative range along it is at most the first value.
// Below the second, their relative variance along it is arithmetic rounding error.
inline constexpr double kMaxRelativeInlierRange = 0.05;
inline constexpr double kNegligibleInlierVariance = 0.01;

// Rounding step estimation probes 1 / divisor of the samples, within these bounds.
inline constexpr int kRoundingProbeDivisor = 3;
inline constexpr int kMinRoundingProbes = 320;
inline constexpr Index kMaxRoundingProbes = 1024;

// With fewer distinct values the signal itself is discrete, as with counts or binary sources.
inline constexpr std::size_t kMinRoundingLevels = 16;

// Lattice step, in steps: the longest gap of each refinement round, the longest gap on the lattice,
// and the deviation from it. At most 1 / divisor of the gaps may be off the lattice.
inline constexpr double kFirstLatticeRoundMultiple = 1.5;
inline constexpr double kSecondLatticeRoundMultiple = 8.5;
inline constexpr double kMaxLatticeMultiple = 1e9;
inline constexpr double kLatticeTolerance = 0.05;
inline constexpr int kOffLatticeDivisor = 20;

// Decimal step, in units of a value's precision: the smallest step, and the tolerance of a
// multiple.
inline constexpr int kMinDecimalStep = 20;
inline constexpr int kDecimalStepTolerance = 2;

// Integers that just reach 10 or 100 also match significant digits, so several coarser values are
// required.
inline constexpr Index kMinCoarserLevels = 5;

// A direction is signal above this multiple of the rounding variance. A margin of 1 left spurious
// components, and one of 10 dropped real directions of EEG.
inline constexpr double kRoundingNoiseMargin = 3;
inline constexpr int kPartialRoundingNoiseMargin = 3;

// Numerical rank: eigenvalue thresholds of the correlation matrix, absolute and relative to the
// largest, and the relative threshold of the partial eigensolver.
inline constexpr double kMinCorrelationEigenvalue = 1e-14;
inline constexpr double kMinRelativeEigenvalue = 2e-15;
inline constexpr double kPartialMinRelativeEigenvalue = 1e-14;

// The data is ill-conditioned above this squared norm of the standardised whitening matrix.
inline constexpr double kIllConditionedSquaredNorm = 1e9;

// Average reference: the deviation of the channel mean is below both a multiple of the rounding
// error and a fraction of its value for independent channels, or below the smallest channel
// deviation over the divisor.
inline constexpr int kReferenceRoundingMargin = 2;
inline constexpr double kReferenceSignalFraction = 0.1;
inline constexpr int kReferenceDeviationDivisor = 1000;

// A channel is reported as dependent above this fraction of the largest weight in the dropped
// directions. If all channels are dependent, they are listed only up to this count.
inline constexpr double kDependentChannelWeight = 1e-4;
inline constexpr int kMaxListedDependentChannels = 8;

// Fewer effective samples per entry of the unmixing matrix produce a finding.
inline constexpr Index kMinSamplesPerWeight = 5;

// Noise test: the number of time blocks, and the t statistic that independent noise exceeds with a
// probability of about 3e-5.
inline constexpr int kNoiseTestBlockCount = 64;
inline constexpr double kNoiseThreshold = 4.5;

// The kurtosis of rounding noise lies between a uniform variable's, 1.8, and a Gaussian's, 3. The
// bounds are widened by `kNoiseKurtosisTolerance` / sqrt(samples), the upper one by a multiple of
// that.
inline constexpr double kMinNoiseKurtosis = 1.65;
inline constexpr double kMaxNoiseKurtosis = 4;
inline constexpr int kNoiseKurtosisTolerance = 4;
inline constexpr int kUpperKurtosisToleranceFactor = 4;

// All third-order cross-cumulants are tested up to this row count. The margin on the sum of squared
// statistics allows for their correlations.
inline constexpr Index kMaxCumulantRows = 8;
inline constexpr double kNoiseStatisticSumMargin = 1.3;

// Bounds on a noise floor's eigenvalues of the correlation matrix, and on the next one's ratio to
// them. The smaller ratio suffices where the weights are those of an interpolation or a reference.
inline constexpr double kMaxNoiseEigenvalue = 1e-3;
inline constexpr double kMinEigenvalueGap = 50;
inline constexpr double kClearEigenvalueGap = 300;
inline constexpr Index kMaxNoiseDirections = 32;

// Noise floor test: the minimum sample count, the variance inflation assumed for filtered data, and
// the multiple of `kNoiseThreshold` that the control axis must exceed.
inline constexpr int kMinNoiseFloorSamples = 256;
inline constexpr int kNoiseFloorSamplesPerDimension = 4;
inline constexpr double kTypicalVarianceInflation = 8;
inline constexpr int kControlAxisMargin = 2;

// Derived channels: the margin on the variance of the channel sum, the common-mode response in
// standard errors, and the relative weight above which a channel contributes to an axis.
inline constexpr int kChannelSumMargin = 2;
inline constexpr double kCommonModeStandardErrors = 3.5;
inline constexpr double kMinContributingWeight = 0.02;

// Weak signals are tested only from this relative rounding variance on: exact counts span a few
// dozen steps at most, and finer rounding may be to significant digits, whose error depends on the
// signal. Below the minimum variance, a dependence is exact.
inline constexpr double kMinRelativeRoundingVariance = 1e-4;
inline constexpr double kMinWeakSignalVariance = 1e-9;

// Match with integer rounding: the ratio to the predicted variance, or the kurtosis, which is 2.4
// for the sum of two uniform errors. With more channels, several rounded ones can add up to any
// variance and kurtosis.
inline constexpr double kMinRoundingVarianceRatio = 0.8;
inline constexpr double kMaxRoundingVarianceRatio = 1.25;
inline constexpr double kMaxUniformKurtosis = 2.55;
inline constexpr Index kMaxIntegerRoundingChannels = 8;

// Component count estimation: the residuals that estimate the noise's autocorrelation are 1 /
// divisor of the rank, and factor analysis needs this many effective samples per channel.
inline constexpr int kNoiseResidualDivisor = 4;
inline constexpr int kFactorMinSamplesPerChannel = 2;

// Fisher scoring of the noise levels: the ridge, the bounds on a relative step, and the steps per
// source count. The count then advances by 1 / divisor of the distance to its estimate.
inline constexpr double kFactorRidge = 1e-4;
inline constexpr double kFactorMinStep = -0.75;
inline constexpr int kFactorMaxStep = 3;
inline constexpr int kFactorMaxStepsPerCount = 4;
inline constexpr int kFactorCountDivisor = 4;

// The partial eigensolver is used above this channel count, with at least this many channels per
// component. For a variance fraction, it starts with the initial component count.
inline constexpr int kPartialChannelThreshold = 256;
inline constexpr int kPartialChannelsPerComponent = 4;
inline constexpr Index kPartialInitialComponents = 16;

// Up to this channel count, the partial eigensolver uses an explicit covariance matrix.
inline constexpr int kMaxExplicitCovarianceChannels = 1024;

// Saturation: the minimum count at the limit, its maximum fraction of the samples, and its minimum
// ratio to the count of each compared level.
inline constexpr Index kMinSaturatedCount = 8;
inline constexpr int kMaxSaturatedDenominator = 10;
inline constexpr int kMaxSaturatedNumerator = 6;
inline constexpr Index kMinSaturatedCountRatio = 3;
inline constexpr int kSaturationComparedLevels = 4;

// A value is frequent if it exceeds 1 / divisor of about this many samples of a channel.
inline constexpr int kFrequentValueSamples = 200;
inline constexpr int kFrequentValueDivisor = 25;

}  // namespace unmix::tuning
