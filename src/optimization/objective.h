#pragma once

#include <vector>

#include "optimization/problem.h"

namespace unmix {

/// An objective evaluated at one unmixing matrix.
struct Point {
  Matrix unmixing{};
  std::vector<PassStatistics> statistics{};
  double loss = 0;
  /// With respect to D, for the relative step W <- (I + D) W.
  Matrix gradient{};
};

/// A loss to be minimised over unmixing matrices, with a cheap approximation of its Hessian.
class Objective {
 public:
  virtual ~Objective() = default;

  /// Runs one pass. `with_curvature` also computes the statistics that update the Hessian
  /// approximation.
  virtual Point evaluate(Subsample& subsample, Matrix unmixing, bool with_curvature) = 0;

  /// Updates the Hessian approximation and any source signs from an accepted `point`. Returns true
  /// if that changed the loss function, and therefore `point.loss` and `point.gradient`.
  virtual bool accept_point(Subsample& subsample, Point& point) = 0;

  /// Applies the inverse of the approximate Hessian to `gradient`.
  [[nodiscard]] virtual Matrix precondition_gradient(const Matrix& gradient) const = 0;

  [[nodiscard]] virtual Matrix apply_step(const Matrix& unmixing, const Matrix& step,
                                          ThreadPool& thread_pool) const = 0;

  /// The norm that is compared with the tolerance.
  [[nodiscard]] virtual double compute_gradient_norm(const Point& point) const {
    return point.gradient.cwiseAbs().maxCoeff();
  }

  /// The maximum curvature, which scales the rounding error of the weights into that of the
  /// gradient.
  [[nodiscard]] virtual double get_max_curvature() const = 0;
};

}  // namespace unmix
