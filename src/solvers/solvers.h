// Every solver maps a problem and an initial matrix, in whitened coordinates, to a solution, and
// writes its summary to `problem.progress`.
#pragma once

#include "optimization/problem.h"

namespace unmix {

struct Solution {
  Matrix unmixing{};
  bool converged = false;
  /// The density of each output of `unmixing`, if the solver uses densities.
  std::vector<Density> densities{};
  /// Valid if `converged`.
  TerminationReason convergence_rule = TerminationReason::gradient_tolerance;
};

/// Runs the solver for `options.method`. If `start` is empty, it is generated from `options.seed`.
Solution run_solver(Problem& problem, Matrix start);

/// Runs the solver from `options.start` on `samples`, which are those of `data` or a selection of
/// them that is still white.
Solution run_solver(const WhitenedData& data, const Samples& samples, const Options& options,
                    ThreadPool& thread_pool, Summary& summary);

}  // namespace unmix
