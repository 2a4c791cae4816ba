// A descent that runs on each of the growing subsamples, and then on all samples.
#pragma once

#include "densities/contrast.h"
#include "optimization/descent.h"
#include "solvers/solvers.h"

namespace unmix {

/// Returns the options for L-BFGS. `published_interval` is the curvature update interval of the
/// published algorithm.
DescentOptions make_quasi_newton_options(const SolverModes& modes, double tolerance,
                                         int published_interval);

/// Returns `terms` if `options` allow a warm start with FastICA steps, which select their own
/// signs; otherwise an empty list.
std::vector<ContrastTerm> select_warm_start_terms(const Options& options,
                                                  std::vector<ContrastTerm> terms);

/// Reuses its Hessian approximation across subsamples.
struct StagedDescent {
  /// Returns whether the tolerance is met.
  bool run(Subsample& subsample, Matrix& unmixing);

  Objective& objective;
  SearchDirection& direction;
  DescentOptions rule;
  /// If not empty, the first subsample starts with FastICA steps on this contrast.
  std::vector<ContrastTerm> warm_start_terms{};
  /// Whether the Hessian approximation still has to be computed.
  bool needs_curvature = true;
};

/// Runs `descent` on each subsample; then, if `tests_saddles` is set, resumes from any saddle
/// point.
Solution run_staged_descent(Problem& problem, StagedDescent descent, Matrix start,
                            bool tests_saddles);

}  // namespace unmix
