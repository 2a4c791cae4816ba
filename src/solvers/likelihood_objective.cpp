#include "solvers/likelihood_objective.h"

#include <cmath>

#include "linalg/linalg.h"
#include "solvers/contrast_objective.h"
#include "solvers/tuning.h"

namespace unmix {

void PairHessian::set_curvature(Matrix curvature) {
  for (Index i = 0; i < curvature.rows(); ++i) {
    curvature(i, i) = std::max(curvature(i, i), tuning::kMinHessianEigenvalue);
    for (Index j = 0; j < i; ++j) {
      const double gap = curvature(i, j) - curvature(j, i);
      const double min_eigenvalue =
          (curvature(i, j) + curvature(j, i) - std::sqrt(gap * gap + 4)) / 2;
      const double shift = std::max(tuning::kMinHessianEigenvalue - min_eigenvalue, 0.0);
      curvature(i, j) += shift;
      curvature(j, i) += shift;
    }
  }
  curvature_ = std::move(curvature);
}

Matrix PairHessian::solve(const Matrix& gradient) const {
  Matrix result(gradient.rows(), gradient.cols());
  for (Index i = 0; i < gradient.rows(); ++i) {
    result(i, i) = gradient(i, i) / curvature_(i, i);
    for (Index j = 0; j < i; ++j) {
      const double scale = 1 / (curvature_(i, j) * curvature_(j, i) - 1);
      result(i, j) = (curvature_(j, i) * gradient(i, j) - gradient(j, i)) * scale;
      result(j, i) = (curvature_(i, j) * gradient(j, i) - gradient(i, j)) * scale;
    }
  }
  return result;
}

Point LikelihoodObjective::evaluate(Subsample& subsample, Matrix unmixing, bool with_curvature) {
  Point point{.unmixing = std::move(unmixing)};
  point.statistics.push_back(subsample.compute_pass_statistics(
      {.unmixing = point.unmixing,
       .nonlinearities = nonlinearities_,
       .cross = PassRequest::Cross::sources,
       .curvature = with_curvature ? get_curvature_kind() : PassRequest::Curvature::none}));
  compute_loss_and_gradient(subsample, point);
  return point;
}

void LikelihoodObjective::compute_loss_and_gradient(Subsample& /*subsample*/, Point& point) const {
  point.loss = point.statistics[0].loss.sum() - compute_log_abs_determinant(point.unmixing);
  point.gradient = point.statistics[0].cross;
  point.gradient.diagonal().array() -= 1;
}

bool LikelihoodObjective::accept_point(Subsample& /*subsample*/, Point& point) {
  check_finite(point.statistics[0]);
  if (Matrix curvature = point.statistics[0].curvature; curvature.size() > 0) {
    curvature.diagonal().array() += 1;
    hessian_.set_curvature(std::move(curvature));
  }
  return false;
}

Matrix LikelihoodObjective::apply_step(const Matrix& unmixing, const Matrix& step,
                                       ThreadPool& thread_pool) const {
  return unmixing + compute_product(step, unmixing, &thread_pool);
}

void ExtendedObjective::compute_loss_and_gradient(Subsample& subsample, Point& point) const {
  const PassStatistics& statistics = point.statistics[0];
  const Matrix covariance = subsample.get_problem().compute_source_covariance(point.unmixing);
  point.loss = covariance.trace() / 2 + signs_.dot(statistics.loss) -
               compute_log_abs_determinant(point.unmixing);
  point.gradient = covariance + signs_.asDiagonal() * statistics.cross;
  point.gradient.diagonal().array() -= 1;
}

bool ExtendedObjective::accept_point(Subsample& subsample, Point& point) {
  const PassStatistics& statistics = point.statistics[0];
  check_finite(statistics);
  const Vector variances = point.gradient.diagonal() -
                           signs_.cwiseProduct(statistics.cross.diagonal()) +
                           Vector::Ones(signs_.size());
  const Vector previous_signs = std::exchange(signs_, compute_stable_signs(statistics, variances));
  const bool has_changed = signs_ != previous_signs;
  if (has_changed) compute_loss_and_gradient(subsample, point);
  if (statistics.curvature.size() > 0) {
    dependence_ = statistics.curvature - statistics.slope * variances.transpose();
    if (!subsample.get_problem().modes.uses_published_algorithm)
      dependence_ = suppress_noise(dependence_, subsample);
  }
  Matrix curvature = signs_.asDiagonal() * (statistics.slope * variances.transpose() + dependence_);
  curvature.rowwise() += variances.transpose();
  curvature.diagonal().array() += 1;
  hessian_.set_curvature(std::move(curvature));
  return has_changed;
}

}  // namespace unmix
