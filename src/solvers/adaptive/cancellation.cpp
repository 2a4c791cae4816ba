#include "solvers/adaptive/cancellation.h"

#include <cmath>

#include "linalg/linalg.h"
#include "solvers/adaptive/adaptive.h"
#include "solvers/tuning.h"

namespace unmix {
namespace {

/// The largest increase in variance from removing one component, as a fraction of the total.
double compute_max_variance_increase(const Whitening& whitening, const Matrix& unmixing,
                                     const Matrix& mixing, ThreadPool& thread_pool) {
  const Matrix covariances =
      compute_product_transposed(whitening.dewhitening, unmixing, &thread_pool);
  return mixing.cwiseProduct(mixing - 2 * covariances).colwise().sum().maxCoeff() /
         whitening.total_variance;
}

}  // namespace

void limit_cancellation(Problem& problem, const Whitening& whitening, Solution& solution,
                        Matrix& mixing) {
  ThreadPool& thread_pool = problem.thread_pool;
  const auto is_acceptable = [&] {
    return !(compute_max_variance_increase(whitening, solution.unmixing, mixing, thread_pool) >
             tuning::kMaxVarianceIncrease);
  };
  if (!problem.is_whitened() || is_acceptable()) return;

  // Small singular values are the combinations of components that cancel. At a floor of 1 the rows
  // are orthogonal, and every removal lowers the variance.
  const Matrix original = solution.unmixing;
  const auto [squares, axes] =
      compute_symmetric_eigensystem(compute_product_transposed(original, original, &thread_pool));
  const Eigen::ArrayXd singular_values = squares.array().max(1e-12).sqrt();
  const Matrix rotated = compute_product(axes, original, &thread_pool);
  for (double floor = singular_values.minCoeff(); floor < 1 && !is_acceptable();) {
    floor = std::min(tuning::kSingularValueFloorGrowth * floor, 1.0);
    const Vector gains = singular_values.max(floor).min(1 / floor) / singular_values;
    solution.unmixing =
        compute_product(axes.transpose() * gains.asDiagonal(), rotated, &thread_pool)
            .rowwise()
            .normalized();
    mixing = compute_product(whitening.dewhitening, invert_matrix(solution.unmixing, &thread_pool),
                             &thread_pool);
  }
  Subsample stage = problem.get_full_data();
  solution.densities = learn_densities(stage, solution.unmixing);
}

}  // namespace unmix
