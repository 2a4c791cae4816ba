#pragma once

#include "densities/contrast.h"
#include "optimization/objective.h"

namespace unmix {

/// Per source: +1 if the nonlinearity has its minimum at the separated source, as log cosh does for
/// a super-Gaussian source, and -1 if the negated nonlinearity does.
Vector compute_stable_signs(const PassStatistics& statistics, const Vector& variances);

/// Non-Gaussianity, negated, over rotations. With one term it is the sum of s_i (E G(y_i) - E G(v))
/// for the stable signs s_i; with several, minus the sum of the negentropy estimates.
class ContrastObjective : public Objective {
 public:
  ContrastObjective(std::vector<ContrastTerm> terms, bool extended)
      : terms_(std::move(terms)), extended_(extended) {}

  Point evaluate(Subsample& subsample, Matrix unmixing, bool with_curvature) override;
  bool accept_point(Subsample& subsample, Point& point) override;
  [[nodiscard]] Matrix precondition_gradient(const Matrix& gradient) const override;
  [[nodiscard]] Matrix apply_step(const Matrix& unmixing, const Matrix& step,
                                  ThreadPool& thread_pool) const override;
  [[nodiscard]] double get_max_curvature() const override { return max_curvature_; }

 private:
  void compute_loss_and_gradient(Point& point) const;

  std::vector<ContrastTerm> terms_;
  bool extended_;
  Vector signs_;
  Matrix dependence_;
  Matrix inverse_hessian_;
  double max_curvature_ = 1;
};

/// The weight of a term in the score of each source: the derivative of minus the negentropy by
/// E G for a contrast of several terms, and 1 for a contrast of one.
Vector compute_term_weights(const std::vector<ContrastTerm>& terms, std::size_t term_index,
                            const Vector& means);

/// Zeroes the entries of `dependence` (the curvature minus that of independent sources) that may be
/// sampling noise. Noise would slow the final steps, which are otherwise Newton steps for
/// independent sources.
Matrix suppress_noise(const Matrix& dependence, const Subsample& subsample);

/// Throws `InputError` if `cross` or `slope` is not finite, which a user-defined function can
/// cause.
void check_finite(const PassStatistics& statistics);

}  // namespace unmix
