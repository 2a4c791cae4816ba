// Converts densities to the nonlinearities that passes apply, and evaluates nonlinearities on
// arrays.
#pragma once

#include <span>
#include <vector>

#include "kernels/nonlinearity.h"

namespace unmix {

/// -log f(y) = nonlinearity(y) + constant, for a density of scale 1.
struct NegativeLogDensity {
  Nonlinearity nonlinearity;
  double constant = 0;
};

/// Throws `OptionError` if the fields of `density` are invalid for its family.
NegativeLogDensity to_negative_log_density(const Density& density);

struct NonlinearityValues {
  std::vector<double> losses;
  std::vector<double> scores;
  std::vector<double> slopes;
};

NonlinearityValues evaluate_nonlinearity(const Nonlinearity& nonlinearity,
                                         std::span<const double> values);

/// The mean of G over `values`.
double compute_mean_loss(const Nonlinearity& nonlinearity, std::span<const double> values);

/// A standard density of unit variance, for a source of which only `is_super_gaussian` is known.
Density make_default_density(bool is_super_gaussian);

}  // namespace unmix
