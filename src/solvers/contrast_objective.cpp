#include "solvers/contrast_objective.h"

#include "linalg/rotations.h"
#include "solvers/tuning.h"

namespace unmix {

Vector compute_stable_signs(const PassStatistics& statistics, const Vector& variances) {
  const Vector margins = statistics.slope.cwiseProduct(variances) - statistics.cross.diagonal();
  return margins.unaryExpr([](double margin) { return margin < 0 ? -1.0 : 1.0; });
}

Vector compute_term_weights(const std::vector<ContrastTerm>& terms, std::size_t term_index,
                            const Vector& means) {
  if (terms.size() == 1) return Vector::Ones(means.size());
  return -2 * terms[term_index].weight * (means.array() - terms[term_index].gaussian_mean);
}

Matrix suppress_noise(const Matrix& dependence, const Subsample& subsample) {
  const auto is_significant =
      (dependence.array().abs() > tuning::kCurvatureSignificance * subsample.get_standard_error())
          .eval();
  const Index n_significant = is_significant.count() - is_significant.matrix().diagonal().count();
  if (static_cast<double>(n_significant) <
      tuning::kCurvatureFalsePositiveFraction * static_cast<double>(dependence.size())) {
    return dependence.diagonal().asDiagonal();
  }
  return is_significant.select(dependence, 0);
}

void check_finite(const PassStatistics& statistics) {
  if (!statistics.cross.allFinite() || !statistics.slope.allFinite()) {
    throw InputError("the score or its slope is not finite for these sources");
  }
}

Point ContrastObjective::evaluate(Subsample& subsample, Matrix unmixing, bool with_curvature) {
  Point point{.unmixing = std::move(unmixing)};
  for (const ContrastTerm& term : terms_) {
    point.statistics.push_back(subsample.compute_pass_statistics(
        {.unmixing = point.unmixing,
         .nonlinearities = {term.nonlinearity},
         .cross = PassRequest::Cross::sources,
         .curvature =
             with_curvature ? PassRequest::Curvature::slope : PassRequest::Curvature::none}));
  }
  if (signs_.size() == 0) signs_ = Vector::Ones(point.unmixing.rows());
  compute_loss_and_gradient(point);
  return point;
}

void ContrastObjective::compute_loss_and_gradient(Point& point) const {
  Matrix cross = Matrix::Zero(signs_.size(), signs_.size());
  point.loss = 0;
  for (std::size_t term_index = 0; term_index < terms_.size(); ++term_index) {
    const PassStatistics& statistics = point.statistics[term_index];
    const Vector weights =
        signs_.cwiseProduct(compute_term_weights(terms_, term_index, statistics.loss));
    const Vector excess = statistics.loss.array() - terms_[term_index].gaussian_mean;
    point.loss += weights.dot(excess) / (terms_.size() == 1 ? 1 : 2);
    cross += weights.asDiagonal() * statistics.cross;
  }
  point.gradient = (cross - cross.transpose()) / 2;
}

bool ContrastObjective::accept_point(Subsample& subsample, Point& point) {
  const Index size = signs_.size();
  const Vector previous_signs = signs_;
  if (extended_ && terms_.size() == 1)
    signs_ = compute_stable_signs(point.statistics[0], Vector::Ones(size));
  const bool has_changed = signs_ != previous_signs;
  if (has_changed) compute_loss_and_gradient(point);

  // Rotating row i towards row j has the curvature E G''(y_i) y_j^2 - E G'(y_i) y_i. `dependence_`
  // is that minus its value for independent sources; it is cached, because it changes slowly.
  const bool has_curvature = point.statistics[0].curvature.size() > 0;
  if (has_curvature || dependence_.size() == 0) dependence_ = Matrix::Zero(size, size);
  Vector margins = Vector::Zero(size);
  max_curvature_ = 1;
  for (std::size_t term_index = 0; term_index < terms_.size(); ++term_index) {
    const PassStatistics& statistics = point.statistics[term_index];
    check_finite(statistics);
    const Vector weights = compute_term_weights(terms_, term_index, statistics.loss);
    margins += weights.cwiseProduct(statistics.slope - statistics.cross.diagonal());
    max_curvature_ = std::max(
        max_curvature_, weights.cwiseProduct(statistics.cross.diagonal()).cwiseAbs().maxCoeff());
    if (has_curvature) {
      const Matrix excess = statistics.curvature.colwise() - statistics.slope;
      dependence_ += weights.asDiagonal() * suppress_noise(excess, subsample);
    }
  }
  const Matrix half_hessian = signs_.asDiagonal() * (dependence_.colwise() + margins) / 2;
  inverse_hessian_ = (half_hessian + half_hessian.transpose())
                         .cwiseMax(tuning::kMinContrastCurvature)
                         .cwiseInverse();
  return has_changed;
}

Matrix ContrastObjective::precondition_gradient(const Matrix& gradient) const {
  return gradient.cwiseProduct(inverse_hessian_);
}

Matrix ContrastObjective::apply_step(const Matrix& unmixing, const Matrix& step,
                                     ThreadPool& thread_pool) const {
  return compute_product(compute_rotation_exponential(step, &thread_pool), unmixing, &thread_pool);
}

}  // namespace unmix
