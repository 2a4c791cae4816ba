#pragma once

#include <span>

#include "unmix/options.h"

namespace unmix {

/// A contrast's estimate of the negentropy, in nats, of values with zero mean and unit variance.
double estimate_contrast_negentropy(Contrast contrast, double parameter,
                                    std::span<const double> values);

}  // namespace unmix
