#pragma once

#include <string>

#include "report/plot.h"
#include "unmix/density.h"

namespace unmix::report {

/// Plots the histogram of `values`, which must be finite, on the axis `x`. Overlays the Gaussian of
/// the same mean and variance, and `density` unless it is null.
Plot make_histogram(Values values, Size size, const Axis& x, const Density* density = nullptr);

}  // namespace unmix::report
