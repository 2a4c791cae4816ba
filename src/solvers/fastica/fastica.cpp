// FastICA: the fixed-point iteration, symmetric or with deflation.
#include <algorithm>
#include <cmath>
#include <limits>

#include "linalg/rotations.h"
#include "optimization/tuning.h"
#include "solvers/contrast_objective.h"
#include "solvers/fastica/fastica.h"
#include "solvers/fixed_point.h"
#include "solvers/saddles.h"
#include "solvers/staged_descent.h"
#include "solvers/tuning.h"

namespace unmix {
namespace {

/// 1 - |cos| of the largest angle between matching unit rows.
double compute_max_cosine_distance(const Matrix& a, const Matrix& b) {
  return (1 - a.cwiseProduct(b).rowwise().sum().array().abs()).abs().maxCoeff();
}

/// The root mean square of the entries of the step between unit rows, ignoring their signs.
double compute_rms_step(const Matrix& a, const Matrix& b) {
  const double cosine = a.cwiseProduct(b).rowwise().sum().cwiseAbs().mean();
  return std::sqrt(2 * std::max(1 - cosine, 0.0) / static_cast<double>(a.cols()));
}

/// Halves the rate when the rows oscillate with a period of two steps.
class Stabiliser {
 public:
  [[nodiscard]] double get_rate() const { return rate_; }

  void observe_step(const Matrix& before, const Matrix& after) {
    const double distance = compute_max_cosine_distance(before, after);
    const bool is_oscillating = previous_rows_.size() > 0 && distance > 1e-14 &&
                                compute_max_cosine_distance(previous_rows_, after) <
                                    tuning::kOscillationDistanceRatio * distance;
    n_oscillations_ = is_oscillating ? n_oscillations_ + 1 : 0;
    if (n_oscillations_ == tuning::kMaxOscillations) {
      rate_ /= 2;
      n_oscillations_ = 0;
    }
    previous_rows_ = before;
  }

 private:
  Matrix previous_rows_;
  double rate_ = 1;
  int n_oscillations_ = 0;
};

/// Detects when the gradient has not decreased enough in `tuning::kMaxPlateauIterations`
/// iterations.
class PlateauDetector {
 public:
  bool has_plateaued(double gradient) {
    if (gradient < reference_gradient_ / tuning::kPlateauGradientReduction) {
      reference_gradient_ = gradient;
      n_stalled_iterations_ = 0;
    }
    return ++n_stalled_iterations_ > tuning::kMaxPlateauIterations;
  }

 private:
  double reference_gradient_ = std::numeric_limits<double>::infinity();
  int n_stalled_iterations_ = 0;
};

/// L-BFGS needs the loss, which a custom contrast may not provide, and it stops on the gradient.
bool allows_lbfgs_fallback(const Problem& problem) {
  const Options& options = problem.options;
  return options.stabilise && !options.deflation && !options.custom_contrast &&
         options.stop_rule == StopRule::gradient && !problem.modes.uses_published_algorithm;
}

/// The orthonormality constraint on the updated rows.
struct Constraint {
  std::function<Matrix(const Matrix& rows)> project_rows;
  /// Returns the largest entry of the gradient projected onto the constraint.
  std::function<double(const FixedPointUpdate& update, const Matrix& rows)> compute_gradient;
};

/// With nearly Gaussian sources or few samples, the fixed-point iteration may never converge.
/// L-BFGS then finds a fixed point, since the fixed points are the optima of the same contrast.
bool run_lbfgs_fallback(Subsample& subsample, const std::vector<ContrastTerm>& terms,
                        double tolerance, Matrix& rotation) {
  ContrastObjective objective(terms, true);
  QuasiNewton direction;
  const DescentOptions rule =
      make_quasi_newton_options(subsample.get_problem().modes, tolerance, 0);
  return StagedDescent{objective, direction, rule}.run(subsample, rotation);
}

/// Returns whether the tolerance is met.
bool iterate_fixed_point(Subsample& subsample, const std::vector<ContrastTerm>& terms,
                         const Constraint& constraint, double tolerance, Matrix& rows) {
  Problem& problem = subsample.get_problem();
  const bool stops_on_step =
      problem.options.stop_rule == StopRule::step && subsample.is_full_data();
  Stabiliser stabiliser;
  StallDetector stall_detector;
  PlateauDetector plateau_detector;
  FixedPointUpdate update = compute_update(subsample, terms, rows);
  double gradient = constraint.compute_gradient(update, rows);
  problem.progress.replace_last_iteration(update.losses.sum(), gradient,
                                          subsample.get_sample_count());
  while (stops_on_step || !(gradient < tolerance)) {
    if (problem.progress.is_at_iteration_limit()) return false;
    if (allows_lbfgs_fallback(problem) && plateau_detector.has_plateaued(gradient)) {
      return run_lbfgs_fallback(subsample, terms, tolerance, rows);
    }
    const Matrix before = std::exchange(
        rows, constraint.project_rows(update.compute_next_rows(rows, stabiliser.get_rate())));
    if (compute_rms_step(before, rows) < subsample.get_min_step_size()) return false;
    if (problem.options.stabilise) stabiliser.observe_step(before, rows);
    if (stall_detector.is_stalled(
            gradient,
            tuning::kGradientRoundingMargin * problem.get_rounding_error() * update.max_curvature))
      problem.raise_precision();
    update = compute_update(subsample, terms, rows);
    gradient = constraint.compute_gradient(update, rows);
    problem.progress.record_iteration(update.losses.sum(), gradient, subsample.get_sample_count());
    if (stops_on_step && compute_max_cosine_distance(before, rows) < tolerance) break;
  }
  return true;
}

Constraint make_symmetric_constraint(ThreadPool* thread_pool) {
  return {[thread_pool](const Matrix& rows) { return compute_polar_factor(rows, thread_pool); },
          [thread_pool](const FixedPointUpdate& update, const Matrix& rows) {
            return compute_rotation_gradient(update, rows, *thread_pool);
          }};
}

/// `n_steps` holds the iteration count of each component, summed over all subsamples.
bool iterate_with_deflation(Subsample& subsample, const std::vector<ContrastTerm>& terms,
                            double tolerance, Matrix& unmixing, std::vector<int>& n_steps) {
  Summary& summary = subsample.get_problem().progress.summary;
  bool converged = true;
  double max_gradient = 0;
  for (Index k = 0; k < unmixing.rows(); ++k) {
    const auto orthogonalise_row = [&](Matrix row) {
      for (Index previous_index = 0; previous_index < k; ++previous_index)
        row -= row.row(0).dot(unmixing.row(previous_index)) * unmixing.row(previous_index);
      return row;
    };
    const auto project_row = [&](const Matrix& row) -> Matrix {
      Matrix residual = orthogonalise_row(orthogonalise_row(row));
      // A row in the span of the previous rows is replaced by the axis with the smallest projection
      // onto them.
      if (!(residual.norm() > 1e-12 * row.norm())) {
        Index axis = 0;
        unmixing.topRows(k).colwise().squaredNorm().minCoeff(&axis);
        residual = orthogonalise_row(Vector::Unit(row.cols(), axis).transpose());
      }
      return residual.normalized();
    };
    const Constraint constraint{project_row, [&](const FixedPointUpdate& update, const Matrix&) {
                                  return orthogonalise_row(update.gradient).norm();
                                }};
    // scikit-learn takes its first step from the unprojected row, and `StopRule::step` guarantees
    // one step.
    const bool skips_projection = subsample.get_problem().options.stop_rule == StopRule::step &&
                                  n_steps[k] == 0 && subsample.is_full_data();
    Matrix row =
        skips_projection ? Matrix(unmixing.row(k).normalized()) : project_row(unmixing.row(k));
    summary.n_iterations = n_steps[k];
    converged = iterate_fixed_point(subsample, terms, constraint, tolerance, row) && converged;
    n_steps[k] = summary.n_iterations;
    unmixing.row(k) = project_row(row);
    max_gradient = std::max(max_gradient, summary.gradient);
  }
  summary.n_iterations = std::ranges::max(n_steps);
  summary.gradient = max_gradient;
  return converged;
}

}  // namespace

Solution solve_fastica(Problem& problem, const Matrix& start, double tolerance) {
  const std::vector<ContrastTerm> terms = make_contrast_terms(problem.options);
  const bool uses_deflation = problem.options.deflation;
  std::vector<int> n_steps(start.rows());
  Solution solution{.unmixing =
                        uses_deflation ? start : compute_polar_factor(start, &problem.thread_pool)};
  const auto solve_subsample = [&](Subsample& subsample) {
    solution.converged =
        uses_deflation
            ? iterate_with_deflation(subsample, terms, tolerance, solution.unmixing, n_steps)
            : iterate_fixed_point(subsample, terms, make_symmetric_constraint(&problem.thread_pool),
                                  tolerance, solution.unmixing);
    return true;
  };
  problem.for_each_subsample(solve_subsample);
  escape_saddle_points(problem, solution, solve_subsample);
  return solution;
}

}  // namespace unmix
