// Minimum mutual information: maximum likelihood in which each source's density is also learned.
// Each round fits the densities and then takes a few L-BFGS steps with them.
#include "solvers/adaptive/adaptive.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "linalg/linalg.h"
#include "optimization/descent.h"
#include "optimization/tuning.h"
#include "solvers/adaptive/contrast_fallback.h"
#include "solvers/adaptive/learned_objective.h"
#include "solvers/adaptive/shared_peaks.h"
#include "solvers/initial_rotation.h"
#include "solvers/pair_search.h"
#include "solvers/solvers.h"
#include "solvers/tuning.h"

namespace unmix {
namespace {

std::vector<Density> to_densities(const std::vector<LearnedSpline>& splines) {
  std::vector<Density> densities;
  for (const LearnedSpline& learned : splines) {
    densities.push_back({.family = Density::Family::learned, .spline = learned.spline});
  }
  return densities;
}

/// The mutual information up to a constant, plus a penalty for the densities' degrees of freedom.
double compute_cost(const std::vector<LearnedSpline>& splines, const Matrix& unmixing) {
  double cost = -compute_log_abs_determinant(unmixing);
  for (const LearnedSpline& learned : splines) cost += learned.cost;
  return cost;
}

struct RefinementResult {
  Solution solution;
  double cost = 0;
  double loss = 0;
  double gradient = 0;
};

// `displacement` is the change of the unmixing matrix in one round, in standard errors.

/// Whether `displacement` is so small that refitting would barely change the densities.
bool is_small_displacement(const Matrix& displacement, double tolerance) {
  const double root_mean_square = displacement.norm() / static_cast<double>(displacement.rows());
  return root_mean_square < tuning::kSmallDisplacementFactor * tolerance;
}

/// Whether every entry of `displacement` is well below `tolerance`, regardless of the gradient.
bool is_negligible_displacement(const Matrix& displacement, double tolerance) {
  return displacement.cwiseAbs().maxCoeff() <= tolerance / tuning::kNegligibleDisplacementDivisor;
}

/// Whether the recent decrease in `losses` (one entry per round) is too small to continue.
bool has_loss_plateaued(const std::vector<double>& losses, const Subsample& subsample,
                        double tolerance) {
  const auto size = static_cast<double>(subsample.get_problem().samples.get_dimension_count());
  // On a subsample the loss keeps falling by overfitting, which more samples would undo. On long
  // recordings of dependent sources, many rounds reduce it negligibly.
  const std::size_t n_rounds = subsample.is_full_data() ? tuning::kLossPlateauRounds : 1;
  const double min_decrease = subsample.is_full_data()
                                  ? tuning::kLossPlateauFactor * tolerance * size
                                  : std::pow(size * subsample.get_standard_error(), 2) /
                                        tuning::kSubsampleLossPlateauDivisor;
  return losses.size() > n_rounds &&
         losses[losses.size() - 1 - n_rounds] - losses.back() < min_decrease;
}

/// Alternates density estimation and descent until both converge.
RefinementResult refine_solution(Subsample& subsample, Matrix unmixing, QuasiNewton& direction,
                                 double tolerance) {
  using enum TerminationReason;
  const DescentOptions rule{.tolerance = tolerance / tuning::kRoundToleranceDivisor,
                            .max_steps = tuning::kStepsPerRound,
                            .max_step_size = tuning::kRoundMaxStepSize};
  Progress& progress = subsample.get_problem().progress;
  std::vector<LearnedSpline> splines;
  std::vector<double> losses;
  for (;;) {
    learn_splines(subsample, unmixing, splines);
    std::vector<Density> densities = to_densities(splines);
    LearnedObjective objective(densities, subsample.get_sample_count());
    Point point = start_descent(objective, subsample, unmixing, true);
    const double cost_offset = compute_cost(splines, unmixing) - point.loss;
    std::optional<TerminationReason> rule_met;
    if (!(objective.compute_gradient_norm(point) < tolerance)) {
      const bool has_converged = run_descent(objective, direction, subsample, rule, point);
      losses.push_back(point.loss);
      const Matrix displacement = (point.unmixing - unmixing) / subsample.get_standard_error();
      if ((has_converged && is_small_displacement(displacement, tolerance)) ||
          (!progress.is_at_iteration_limit() &&
           is_negligible_displacement(displacement, tolerance))) {
        rule_met = has_converged ? gradient_tolerance : step_tolerance;
      } else if (has_loss_plateaued(losses, subsample, tolerance)) {
        rule_met = loss_tolerance;
      }
    } else {
      rule_met = gradient_tolerance;
    }
    if (rule_met || progress.is_at_iteration_limit()) {
      const double gradient = objective.compute_gradient_norm(point);
      return {{std::move(point.unmixing), rule_met.has_value(), std::move(densities),
               rule_met.value_or(unknown)},
              point.loss + cost_offset,
              point.loss,
              gradient};
    }
    unmixing = std::move(point.unmixing);
  }
}

/// Refines `unmixing`, then tries the basins that the pair searches find, and accepts those that
/// lower the cost.
RefinementResult search_basins(Subsample& subsample, Matrix unmixing, QuasiNewton& direction,
                               double tolerance) {
  Problem& problem = subsample.get_problem();
  const bool is_search_enabled = problem.options.saddle_test && unmixing.rows() > 1 &&
                                 !problem.progress.is_at_iteration_limit();
  if (is_search_enabled)
    rotate_to_min_entropy(subsample, unmixing, tuning::kSignificantEntropyGain);
  RefinementResult best = refine_solution(subsample, std::move(unmixing), direction, tolerance);
  // With few sources and samples a second fit is cheap, so any gain justifies it.
  const bool is_small = subsample.get_sample_count() <= tuning::kMaxSearchSamples &&
                        best.solution.unmixing.rows() <= tuning::kSmallProblemMaxComponents;
  const double min_gain = is_small ? 0 : tuning::kSignificantEntropyGain;
  // An approximate fit, which includes any fit to a subsample, moves too little for a second search
  // to find anything new.
  const bool should_repeat_search =
      is_small || (subsample.is_full_data() && !problem.modes.is_approximate);
  for (int round = 0; is_search_enabled && round < tuning::kMaxBasins && best.solution.converged;
       ++round) {
    Matrix rotated = best.solution.unmixing;
    const bool has_moved =
        undo_cancelled_peaks(subsample, rotated) ||
        (should_repeat_search && rotate_to_min_entropy(subsample, rotated, min_gain));
    if (!has_moved) break;
    direction.reset_history();
    RefinementResult candidate =
        refine_solution(subsample, std::move(rotated), direction, tolerance);
    if (candidate.solution.converged && candidate.cost < best.cost) {
      best = std::move(candidate);
      continue;
    }
    direction.reset_history();
    problem.progress.replace_last_iteration(best.loss, best.gradient, subsample.get_sample_count());
    break;
  }
  return best;
}

}  // namespace

Solution solve_adaptive(Problem& problem, const Matrix& start, double tolerance) {
  const Matrix initial_rotation =
      compute_initial_rotation(problem, start, tuning::kMaxSearchSamples);
  Solution solution{.unmixing = initial_rotation};
  problem.progress.summary.n_warm_up = problem.progress.summary.n_iterations;
  QuasiNewton direction;
  bool is_first = true;
  const auto solve_subsample = [&](Subsample& subsample) {
    const double subsample_tolerance =
        subsample.is_full_data() ? tolerance : std::max(tolerance, tuning::kLooseTolerance);
    const auto improve_solution = std::exchange(is_first, false) ? search_basins : refine_solution;
    solution =
        improve_solution(subsample, std::move(solution.unmixing), direction, subsample_tolerance)
            .solution;
    return true;
  };
  problem.for_each_subsample(solve_subsample, tuning::kMinLearningSamples);
  if (auto fallback = find_contrast_fallback(problem, solution.unmixing, initial_rotation, start)) {
    Subsample subsample = problem.get_full_data();
    fallback->densities = learn_densities(subsample, fallback->unmixing);
    return std::move(*fallback);
  }
  return solution;
}

std::vector<Density> learn_densities(Subsample& subsample, const Matrix& unmixing) {
  std::vector<LearnedSpline> splines;
  learn_splines(subsample, unmixing, splines);
  return to_densities(splines);
}

}  // namespace unmix
