// FastICA's step (Hyvarinen 1999): w <- E[z g(w z)] - E[g'(w z)] w, before orthonormalisation.
#pragma once

#include "densities/contrast.h"
#include "optimization/problem.h"

namespace unmix {

/// The statistics of one pass for a subset of the rows w.
struct FixedPointUpdate {
  Matrix gradient;  ///< E[z g(w z)] minus its component along w: the gradient on the sphere.
  Vector margins;   ///< E g' - E y g
  Vector losses{};
  double max_curvature = 1;

  /// Returns the next rows before orthonormalisation. `rate` < 1 gives the stabilised step.
  [[nodiscard]] Matrix compute_next_rows(const Matrix& rows, double rate) const {
    return rate * gradient - margins.asDiagonal() * rows;
  }
  [[nodiscard]] Vector compute_signs() const {
    return margins.unaryExpr([](double margin) { return margin < 0 ? -1.0 : 1.0; });
  }
};

FixedPointUpdate compute_update(Subsample& subsample, const std::vector<ContrastTerm>& terms,
                                const Matrix& rows);

/// The largest entry of the gradient over the rotations of these rows.
double compute_rotation_gradient(const FixedPointUpdate& update, const Matrix& rows,
                                 ThreadPool& thread_pool);

/// Iterates FastICA from a random `rotation` while the steps are large and reduce the loss
/// substantially. Far from the optimum they outperform a descent, which converges slowly there and
/// can overfit the noise. Returns whether all rows have converged.
bool run_fixed_point_warm_start(Subsample& subsample, std::vector<ContrastTerm> terms,
                                Matrix& rotation);

}  // namespace unmix
