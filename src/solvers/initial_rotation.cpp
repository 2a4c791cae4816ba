#include "solvers/initial_rotation.h"

#include "linalg/rotations.h"
#include "solvers/contrast_objective.h"
#include "solvers/identifiability.h"
#include "solvers/staged_descent.h"
#include "solvers/tuning.h"

namespace unmix {
namespace {

/// Whether more steps or samples would separate no further source. Components that test as Gaussian
/// or have very heavy tails may still be mixtures.
bool are_sources_separated(Subsample& subsample, const Matrix& rotation) {
  const Diagnostics diagnostics = analyse_subsample_gaussianity(subsample, rotation).diagnostics;
  return diagnostics.gaussian_components.empty() &&
         (diagnostics.negentropy.array() > tuning::kHeavyTailNegentropy).count() <= 1;
}

/// On real data the descent converges slowly, to an optimum that is not the target. So this doubles
/// the iteration budget, starting at `initial_budget`, and stops once `are_sources_separated`
/// holds. Returns whether another subsample is needed.
bool descend_until_separated(StagedDescent& descent, Subsample& subsample, int initial_budget,
                             Matrix& rotation) {
  const Progress& progress = subsample.get_problem().progress;
  for (descent.rule.max_steps = initial_budget;; descent.rule.max_steps *= 2) {
    const int iteration_limit = progress.summary.n_iterations + descent.rule.max_steps;
    descent.run(subsample, rotation);
    const bool has_terminated =
        progress.summary.n_iterations < iteration_limit || progress.is_at_iteration_limit();
    if (has_terminated)
      return !subsample.is_full_data() && !are_sources_separated(subsample, rotation);
    if (are_sources_separated(subsample, rotation)) return false;
  }
}

}  // namespace

Matrix compute_initial_rotation(Problem& problem, const Matrix& start, Index min_samples) {
  const Options& options = problem.options;
  // Log cosh alone is insensitive to skewed sources such as counts.
  ContrastObjective objective(make_contrast_terms(Contrast::skew), true);
  QuasiNewton direction;
  StagedDescent descent{objective, direction, make_quasi_newton_options(problem.modes, 0, 0),
                        select_warm_start_terms(options, make_contrast_terms(Contrast::logcosh))};
  Matrix rotation = compute_polar_factor(start, &problem.thread_pool);
  problem.for_each_subsample([&](Subsample& subsample) {
    descent.rule.tolerance = tuning::kInitialRotationTolerance * subsample.get_standard_error();
    const bool has_enough_samples = subsample.get_sample_count() > min_samples;
    if (has_enough_samples ||
        (subsample.is_full_data() && rotation.rows() > tuning::kMaxComponentsForFullDescent)) {
      const int initial_budget = has_enough_samples && !descent.needs_curvature
                                     ? tuning::kWarmStartSteps
                                     : tuning::kColdStartSteps;
      return descend_until_separated(descent, subsample, initial_budget, rotation);
    }
    descent.rule.max_steps = options.max_iterations;
    descent.run(subsample, rotation);
    return true;
  });
  return rotation;
}

}  // namespace unmix
