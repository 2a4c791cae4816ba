#include "solvers/fixed_point.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "linalg/rotations.h"
#include "solvers/contrast_objective.h"
#include "solvers/tuning.h"

namespace unmix {

FixedPointUpdate compute_update(Subsample& subsample, const std::vector<ContrastTerm>& terms,
                                const Matrix& rows) {
  FixedPointUpdate update{Matrix::Zero(rows.rows(), rows.cols()), Vector::Zero(rows.rows())};
  Vector losses = Vector::Zero(rows.rows());
  for (std::size_t term = 0; term < terms.size(); ++term) {
    const PassStatistics statistics =
        subsample.compute_pass_statistics({.unmixing = rows,
                                           .nonlinearities = {terms[term].nonlinearity},
                                           .cross = PassRequest::Cross::samples});
    check_finite(statistics);
    const Vector weights = compute_term_weights(terms, term, statistics.loss);
    update.gradient += weights.asDiagonal() * statistics.cross;
    update.margins += weights.cwiseProduct(statistics.slope);
    losses.array() += weights.array() * (statistics.loss.array() - terms[term].gaussian_mean);
  }
  const Vector radial_component = update.gradient.cwiseProduct(rows).rowwise().sum();
  update.gradient -= radial_component.asDiagonal() * rows;
  update.margins -= radial_component;
  update.losses =
      terms.size() == 1 ? Vector(update.compute_signs().cwiseProduct(losses)) : losses / 2;
  update.max_curvature = std::max(1.0, radial_component.cwiseAbs().maxCoeff());
  return update;
}

double compute_rotation_gradient(const FixedPointUpdate& update, const Matrix& rows,
                                 ThreadPool& thread_pool) {
  const Matrix cross = update.compute_signs().asDiagonal() *
                       compute_product_transposed(update.gradient, rows, &thread_pool);
  return (cross - cross.transpose()).cwiseAbs().maxCoeff() / 2;
}

bool run_fixed_point_warm_start(Subsample& subsample, std::vector<ContrastTerm> terms,
                                Matrix& rotation) {
  Problem& problem = subsample.get_problem();
  // A mixture of many sources differs from a Gaussian mainly in kurtosis, which log cosh with a
  // smaller parameter estimates with less variance.
  const bool is_log_cosh =
      terms.size() == 1 && terms[0].nonlinearity.kind == Nonlinearity::Kind::log_cosh;
  if (is_log_cosh && rotation.rows() >= tuning::kWarmStartLogCoshMinComponents)
    terms = make_contrast_terms(Contrast::logcosh, tuning::kWarmStartLogCoshParameter);
  // Converged rows are frozen and excluded from the pass.
  std::vector<Index> moving(rotation.rows());
  std::iota(moving.begin(), moving.end(), 0);
  std::vector<Index> converged_rows;
  Vector losses(rotation.rows());
  double min_loss = 0;
  int n_steps = 0;
  for (int n_stalled_iterations = 0;
       moving.size() > 1 && n_stalled_iterations < tuning::kWarmStartMaxStalledIterations &&
       !problem.progress.is_at_iteration_limit();
       ++n_steps) {
    const Matrix rows = rotation(moving, Eigen::indexing::all);
    const FixedPointUpdate update = compute_update(subsample, terms, rows);
    losses(moving) = update.losses;
    const double gradient = compute_rotation_gradient(update, rows, problem.thread_pool);
    if (!problem.progress.has_started()) {
      problem.progress.replace_last_iteration(losses.sum(), gradient, subsample.get_sample_count());
    } else {
      problem.progress.record_iteration(losses.sum(), gradient, subsample.get_sample_count());
    }
    n_stalled_iterations =
        losses.sum() < tuning::kWarmStartMinGain * min_loss ? 0 : n_stalled_iterations + 1;
    min_loss = std::min(min_loss, losses.sum());

    Matrix next = update.compute_next_rows(rows, 1);
    const Matrix basis = rotation(converged_rows, Eigen::indexing::all);
    next -= compute_product(compute_product_transposed(next, basis, &problem.thread_pool), basis,
                            &problem.thread_pool);
    next = approximate_polar_factor(next, &problem.thread_pool);
    rotation(moving, Eigen::indexing::all) = next;
    const Vector cosines = next.cwiseProduct(rows).rowwise().sum().cwiseAbs();
    Index k = 0;
    for (const Index row : std::exchange(moving, {})) {
      (cosines[k++] > std::cos(tuning::kWarmStartConvergenceAngle) ? converged_rows : moving)
          .push_back(row);
    }
  }
  // Rows with a near-zero update may not be orthogonal to the converged rows.
  rotation = compute_polar_factor(rotation, &problem.thread_pool);
  // With very heavy tails the steps are small from the start, and rows converge at arbitrary
  // points.
  return moving.size() <= 1 && n_steps > tuning::kWarmStartMaxStalledIterations;
}

}  // namespace unmix
