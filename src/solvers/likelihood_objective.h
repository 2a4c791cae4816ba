// Negative log-likelihoods over all invertible matrices.
#pragma once

#include "optimization/objective.h"

namespace unmix {

/// The Hessian under the assumption of independent sources: a block [[h_ij, 1], [1, h_ji]] per
/// pair, regularised to be positive definite (Ablin, Cardoso and Gramfort 2018).
class PairHessian {
 public:
  /// The diagonal of `curvature` is the Hessian entry for the scale of each source.
  void set_curvature(Matrix curvature);
  [[nodiscard]] Matrix solve(const Matrix& gradient) const;
  [[nodiscard]] const Matrix& get_curvature() const { return curvature_; }

 private:
  Matrix curvature_;
};

/// For fixed source densities, given as -log f: one shared nonlinearity, or one per source.
class LikelihoodObjective : public Objective {
 public:
  explicit LikelihoodObjective(std::vector<Nonlinearity> nonlinearities)
      : nonlinearities_(std::move(nonlinearities)) {}

  Point evaluate(Subsample& subsample, Matrix unmixing, bool with_curvature) override;
  bool accept_point(Subsample& subsample, Point& point) override;
  [[nodiscard]] Matrix precondition_gradient(const Matrix& gradient) const override {
    return hessian_.solve(gradient);
  }
  [[nodiscard]] Matrix apply_step(const Matrix& unmixing, const Matrix& step,
                                  ThreadPool& thread_pool) const override;
  [[nodiscard]] double get_max_curvature() const override {
    return hessian_.get_curvature().maxCoeff();
  }

 protected:
  /// Computes `point.loss` and `point.gradient` from the pass statistics of `point`.
  virtual void compute_loss_and_gradient(Subsample& subsample, Point& point) const;
  [[nodiscard]] virtual PassRequest::Curvature get_curvature_kind() const {
    return PassRequest::Curvature::slope;
  }

  std::vector<Nonlinearity> nonlinearities_;
  PairHessian hessian_;
};

/// Extended Infomax: -log f = y^2 / 2 + s G(y), with the stable sign s of each source.
class ExtendedObjective : public LikelihoodObjective {
 public:
  ExtendedObjective(const Nonlinearity& nonlinearity, Index n_sources)
      : LikelihoodObjective({nonlinearity}),
        signs_(Vector::Ones(n_sources)),
        dependence_(Matrix::Zero(n_sources, n_sources)) {}

  bool accept_point(Subsample& subsample, Point& point) override;

 private:
  void compute_loss_and_gradient(Subsample& subsample, Point& point) const override;

  Vector signs_;
  /// The curvature minus that of independent sources. Cached, because it changes slowly.
  Matrix dependence_;
};

}  // namespace unmix
