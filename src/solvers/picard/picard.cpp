// Picard and Picard-O (Ablin, Cardoso and Gramfort 2018): L-BFGS, preconditioned by the Hessian
// that independent sources would have.
#include "solvers/picard/picard.h"
#include "linalg/rotations.h"
#include "solvers/contrast_objective.h"
#include "solvers/likelihood.h"
#include "solvers/staged_descent.h"

namespace unmix {

Solution solve_picard(Problem& problem, const Matrix& start, double tolerance) {
  const Options& options = problem.options;
  Likelihood likelihood = make_likelihood(problem, start);
  QuasiNewton direction;
  StagedDescent descent{*likelihood.objective, direction,
                        make_quasi_newton_options(problem.modes, tolerance, 1)};
  const bool chooses_signs = options.extended && options.densities.empty();
  if (chooses_signs && problem.is_whitened()) {
    descent.warm_start_terms = select_warm_start_terms(options, make_contrast_terms(options));
  }
  Solution solution =
      run_staged_descent(problem, std::move(descent), std::move(likelihood.start), chooses_signs);
  solution.densities = std::move(likelihood.densities);
  return solution;
}

Solution solve_picard_o(Problem& problem, const Matrix& start, double tolerance) {
  const Options& options = problem.options;
  ContrastObjective objective(make_contrast_terms(options), options.extended);
  QuasiNewton direction;
  return run_staged_descent(
      problem,
      {objective, direction, make_quasi_newton_options(problem.modes, tolerance, 0),
       select_warm_start_terms(options, make_contrast_terms(options))},
      compute_polar_factor(start, &problem.thread_pool), options.extended);
}

}  // namespace unmix
