#include "solvers/adaptive/shared_peaks.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "linalg/linalg.h"
#include "linalg/median.h"
#include "solvers/tuning.h"

namespace unmix {
namespace {

/// The median of `ratios` if most entries are close to it and the first is not; otherwise 0.
double estimate_mixing_coefficient(const Eigen::ArrayXd& ratios) {
  const double coefficient = compute_median(ratios);
  const auto is_inlier =
      ((ratios - coefficient).abs() < tuning::kPeakInlierTolerance * std::abs(coefficient)).eval();
  return std::abs(coefficient) > tuning::kMinPeakMixingCoefficient && !is_inlier[0] &&
                 2 * is_inlier.count() > tuning::kPeakCount
             ? coefficient
             : 0;
}

}  // namespace

bool undo_cancelled_peaks(Subsample& subsample, Matrix& unmixing) {
  // With more samples, a single peak no longer dominates the likelihood.
  if (subsample.get_sample_count() > tuning::kMaxPeakTestSamples ||
      subsample.get_sample_count() < tuning::kMinSamplesPerPeak * tuning::kPeakCount)
    return false;
  const PassStatistics extremes =
      subsample.compute_pass_statistics({.unmixing = unmixing, .with_extrema = true});
  const Eigen::ArrayXd peak_amplitudes = extremes.maximum.cwiseMax(-extremes.minimum);
  const double peak_threshold =
      std::sqrt(tuning::kMinPeakVarianceFraction) / subsample.get_standard_error();
  if (!(peak_amplitudes > peak_threshold).any()) return false;

  Matrix sources = subsample.compute_sources(unmixing, subsample.get_sample_count());
  const Index stride = divide_up(sources.cols(), tuning::kPeakMedianSamples);
  for (Index row = 0; row < sources.rows(); ++row) {
    sources.row(row).array() -= compute_median(get_strided_row(sources, row, stride));
  }
  const Matrix original_unmixing = unmixing;
  std::vector<Index> peaks(sources.cols());
  bool has_changed = false;
  for (Index peak_row = 0; peak_row < sources.rows(); ++peak_row) {
    if (!(peak_amplitudes[peak_row] > peak_threshold)) continue;
    std::iota(peaks.begin(), peaks.end(), 0);
    std::ranges::partial_sort(peaks, peaks.begin() + tuning::kPeakCount, std::greater{},
                              [&](Index t) { return std::abs(sources(peak_row, t)); });
    const Matrix peak_values =
        sources(Eigen::indexing::all, std::span(peaks).first(tuning::kPeakCount));
    if (!(peak_values.row(peak_row).array().abs() > 0).all()) continue;
    for (Index other = 0; other < sources.rows(); ++other) {
      const double coefficient = estimate_mixing_coefficient(
          peak_values.row(other).cwiseQuotient(peak_values.row(peak_row)));
      unmixing.row(other) -= coefficient * original_unmixing.row(peak_row);
      has_changed = has_changed || coefficient != 0;
    }
  }
  unmixing.rowwise().normalize();
  return has_changed;
}

}  // namespace unmix
