#pragma once

#include <span>

namespace unmix {

/// Vasicek's entropy estimate of four or more finite `values`, which are sorted in place.
/// `min_spacing` is added to each spacing; if it is 0, ties are handled as documented for
/// `entropy`.
double estimate_spacing_entropy(std::span<double> values, double min_spacing = 0);
double estimate_spacing_entropy(std::span<float> values, double min_spacing = 0);

}  // namespace unmix
