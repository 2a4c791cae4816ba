// The likelihood with densities that are learned from the sources.
#pragma once

#include "densities/learning.h"
#include "solvers/likelihood_objective.h"

namespace unmix {

/// Fits a spline to each source, warm-started from `splines` if that is not empty.
void learn_splines(Subsample& subsample, const Matrix& unmixing,
                   std::vector<LearnedSpline>& splines);

/// Rows are normalised to unit length: with tied values, the loss would otherwise fall as they
/// shrink.
class LearnedObjective : public LikelihoodObjective {
 public:
  LearnedObjective(const std::vector<Density>& densities, Index n_samples);

  bool accept_point(Subsample& subsample, Point& point) override;
  [[nodiscard]] Matrix apply_step(const Matrix& unmixing, const Matrix& step,
                                  ThreadPool& thread_pool) const override;

  /// In standard errors: the root mean square, bounded below by a fraction of the maximum so that
  /// averaging cannot mask one unconverged pair.
  [[nodiscard]] double compute_gradient_norm(const Point& point) const override;

 private:
  void compute_loss_and_gradient(Subsample& subsample, Point& point) const override;
  [[nodiscard]] PassRequest::Curvature get_curvature_kind() const override {
    return PassRequest::Curvature::squared_score;
  }

  double n_samples_;
};

}  // namespace unmix
