// The shared descent loop and line search, and their search directions.
#pragma once

#include <deque>
#include <limits>

#include "optimization/objective.h"

namespace unmix {

/// Computes steps from gradients, using the history of steps and gradient changes.
class SearchDirection {
 public:
  virtual ~SearchDirection() = default;
  virtual Matrix compute_step(const Objective& objective, const Matrix& gradient) = 0;
  virtual void update_history(Matrix step, Matrix gradient_change) = 0;
  virtual void reset_history() = 0;
};

/// L-BFGS, with the objective's approximation as the initial Hessian.
class QuasiNewton : public SearchDirection {
 public:
  Matrix compute_step(const Objective& objective, const Matrix& gradient) override;
  void update_history(Matrix step, Matrix gradient_change) override;
  void reset_history() override { pairs_.clear(); }

 private:
  struct CorrectionPair {
    Matrix step;
    Matrix gradient_change;
    double inner_product;
  };
  std::deque<CorrectionPair> pairs_;
};

struct DescentOptions {
  double tolerance = 0;
  int max_steps = std::numeric_limits<int>::max();
  /// Number of steps between updates of the Hessian approximation; 0 disables them.
  int curvature_interval = 0;
  /// Upper bound on the absolute value of each entry of a step.
  double max_step_size = std::numeric_limits<double>::infinity();
  /// A step with a smaller root mean square ends the descent, and its end point is not evaluated.
  double min_step_size = 0;
  /// If false, every step is accepted unchanged.
  bool line_search = true;
};

/// Minimises `objective` from the accepted `point` until `rule.tolerance` is met, the step limit is
/// reached or no step reduces the loss. Returns whether the tolerance is met. After a step below
/// `min_step_size`, only `point.unmixing` is set.
bool run_descent(Objective& objective, SearchDirection& direction, Subsample& subsample,
                 const DescentOptions& rule, Point& point);

/// Evaluates and accepts `unmixing`, and records it in the iteration history.
Point start_descent(Objective& objective, Subsample& subsample, Matrix unmixing,
                    bool with_curvature);

}  // namespace unmix
