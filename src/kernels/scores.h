// Nonlinearities applied to one row of a tile. Every row is padded to a multiple of `kPanel`, and
// the padding of `values` is finite.
#pragma once

#include <span>

#include "core/buffer.h"
#include "kernels/nonlinearity.h"

namespace unmix::kernels {

struct ScoreSums {
  double loss = 0;
  double slope = 0;
};

/// Writes G' to `scores` and G'' to `slopes`, which may be null. Returns the sums of G and G''.
ScoreSums apply_nonlinearity(const Nonlinearity& nonlinearity, std::span<const float> values,
                             float* scores, float* slopes);
ScoreSums apply_nonlinearity(const Nonlinearity& nonlinearity, std::span<const double> values,
                             double* scores, double* slopes);

/// Writes G of each value to `losses`, which may alias `values`.
void write_losses(const Nonlinearity& nonlinearity, std::span<const double> values, double* losses);

/// Linear binning: splits each value's weight between the two of the `kHistogramBins` `counts`
/// whose indices enclose its warped position, to within 2^-22. Out-of-range positions are clamped.
void add_histogram(const Warp& warp, std::span<const float> values, std::span<double> counts);
void add_histogram(const Warp& warp, std::span<const double> values, std::span<double> counts);

}  // namespace unmix::kernels
