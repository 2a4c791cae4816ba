#include "solvers/staged_descent.h"

#include "solvers/fixed_point.h"
#include "solvers/saddles.h"
#include "solvers/tuning.h"

namespace unmix {

DescentOptions make_quasi_newton_options(const SolverModes& modes, double tolerance,
                                         int published_interval) {
  if (modes.uses_published_algorithm) {
    return {.tolerance = tolerance, .curvature_interval = published_interval};
  }
  // The curvature changes slowly, and computing it makes a pass 50% more expensive.
  return {.tolerance = tolerance,
          .curvature_interval = tuning::kLbfgsCurvatureInterval,
          .max_step_size = tuning::kLbfgsMaxStepSize};
}

std::vector<ContrastTerm> select_warm_start_terms(const Options& options,
                                                  std::vector<ContrastTerm> terms) {
  if (options.start.size() > 0 || !options.extended) terms.clear();
  return terms;
}

bool StagedDescent::run(Subsample& subsample, Matrix& unmixing) {
  if (!warm_start_terms.empty() &&
      run_fixed_point_warm_start(subsample, std::exchange(warm_start_terms, {}), unmixing) &&
      !subsample.is_full_data()) {
    // Only nearly independent sources converge in the warm start, and they need no curvature.
    needs_curvature = false;
    return false;
  }
  direction.reset_history();
  rule.min_step_size = subsample.get_min_step_size();
  const bool with_curvature = std::exchange(needs_curvature, false) && rule.curvature_interval > 0;
  Point point = start_descent(objective, subsample, std::move(unmixing), with_curvature);
  const bool converged = run_descent(objective, direction, subsample, rule, point);
  unmixing = std::move(point.unmixing);
  return converged;
}

Solution run_staged_descent(Problem& problem, StagedDescent descent, Matrix start,
                            bool tests_saddles) {
  Solution solution{.unmixing = std::move(start)};
  const auto solve_subsample = [&](Subsample& subsample) {
    solution.converged = descent.run(subsample, solution.unmixing);
    return true;
  };
  problem.for_each_subsample(solve_subsample);
  if (!tests_saddles) return solution;
  escape_saddle_points(problem, solution, [&](Subsample& subsample) {
    descent.needs_curvature = true;
    solve_subsample(subsample);
  });
  return solution;
}

}  // namespace unmix
