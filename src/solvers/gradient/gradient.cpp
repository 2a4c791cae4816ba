// Steepest descent: over rotations for a contrast, and the natural gradient for a likelihood.
#include "solvers/gradient/gradient.h"
#include "linalg/rotations.h"
#include "solvers/contrast_objective.h"
#include "solvers/likelihood.h"
#include "solvers/staged_descent.h"
#include "solvers/tuning.h"

namespace unmix {
namespace {

/// The negative gradient, scaled by `fixed_rate` or else by the rate estimated from the last step
/// (Barzilai and Borwein 1988), which the line search then checks.
class SteepestDescent : public SearchDirection {
 public:
  explicit SteepestDescent(std::optional<double> fixed_rate) : fixed_rate_(fixed_rate) {}

  Matrix compute_step(const Objective& /*objective*/, const Matrix& gradient) override {
    return -fixed_rate_.value_or(rate_) * gradient;
  }

  void update_history(Matrix step, Matrix gradient_change) override {
    const double product = step.cwiseProduct(gradient_change).sum();
    rate_ = product > 0 ? product / gradient_change.squaredNorm()
                        : std::min(tuning::kSteepestDescentRateGrowth * rate_,
                                   tuning::kSteepestDescentMaxRate);
  }

  void reset_history() override { rate_ = 1; }

 private:
  std::optional<double> fixed_rate_;
  double rate_ = 1;
};

}  // namespace

Solution solve_gradient(Problem& problem, const Matrix& start, double tolerance) {
  const Options& options = problem.options;
  SteepestDescent direction(options.learning_rate);
  DescentOptions rule{.tolerance = tolerance, .line_search = !options.learning_rate};
  if (rule.line_search) rule.max_step_size = tuning::kSteepestDescentMaxStepSize;
  if (options.densities.empty()) {
    ContrastObjective objective(make_contrast_terms(options), options.extended);
    return run_staged_descent(problem, {objective, direction, rule},
                              compute_polar_factor(start, &problem.thread_pool),
                              options.extended && rule.line_search);
  }
  Likelihood likelihood = make_likelihood(problem, start);
  // The curvature is only used to estimate the gradient's rounding error.
  rule.curvature_interval = tuning::kSteepestDescentCurvatureInterval;
  Solution solution = run_staged_descent(problem, {*likelihood.objective, direction, rule},
                                         std::move(likelihood.start), false);
  solution.densities = std::move(likelihood.densities);
  return solution;
}

}  // namespace unmix
