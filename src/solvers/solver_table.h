#pragma once

#include "solvers/solvers.h"
#include "solvers/tuning.h"

namespace unmix {

/// The implementation of a `Method`, and the options that it takes.
struct Solver {
  Method method;
  Solution (*solve)(Problem& problem, const Matrix& start, double tolerance);
  double default_tolerance = tuning::kDefaultTolerance;
  bool takes_contrast = false;
  bool takes_two_term_contrast = false;
  bool takes_densities = false;
  bool takes_deflation = false;
  bool takes_step_rule = false;
  bool takes_learning_rate = false;
  bool takes_unwhitened_data = true;
};

const Solver& get_solver(Method method);

/// Throws `OptionError` if an option is set that `options.method` does not take.
void validate_solver_options(const Options& options);

}  // namespace unmix
