#pragma once

#include <vector>

#include "kernels/nonlinearity.h"
#include "unmix/options.h"

namespace unmix {

/// The G of each term of `contrast`. Several terms are uncorrelated for a Gaussian source, as an
/// even and an odd function are.
std::vector<Nonlinearity> make_contrast_functions(Contrast contrast, double parameter);

/// Throws `OptionError` if `parameter` is out of range.
void validate_contrast_parameter(double parameter);

/// One term of the negentropy estimate J = sum of weight (E G(y) - gaussian_mean)^2.
struct ContrastTerm {
  Nonlinearity nonlinearity;
  double gaussian_mean = 0;
  double weight = 1;
};

std::vector<ContrastTerm> make_contrast_terms(Contrast contrast, double parameter = 1);

/// The terms of `options.contrast`, or `options.custom_contrast` as one term of unknown weight and
/// mean.
std::vector<ContrastTerm> make_contrast_terms(const Options& options);

}  // namespace unmix
