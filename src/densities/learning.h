// Estimates a source's density from its histogram. Histograms are additive, so a pass can
// accumulate them.
#pragma once

#include <span>

#include "kernels/nonlinearity.h"

namespace unmix {

/// Computes the knots for a source of unit variance from `sample_values`, which are sorted in
/// place, and its range. The result has no coefficients.
Spline compute_knots(std::span<double> sample_values, double min_value, double max_value);

/// The warp that maps values to the histogram bins that `fit_spline` expects.
Warp make_histogram_warp(const Spline& knots);

struct LearnedSpline {
  Spline spline;
  /// The negative log-likelihood per sample, plus a penalty for the spline's degrees of freedom.
  double cost = 0;
  /// The weight of the roughness penalty with the lowest cost.
  double smoothing = 0;
};

/// Penalised Poisson regression on `kHistogramBins` counts. A `previous_fit` to nearly the same
/// source shortens the search.
LearnedSpline fit_spline(Spline knots, std::span<const double> counts,
                         const LearnedSpline* previous_fit = nullptr);

}  // namespace unmix
