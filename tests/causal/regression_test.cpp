#include "causal/regression.h"

#include <gtest/gtest.h>

#include <cmath>

#include "core/random.h"
#include "kernels/entropy_sums.h"
#include "linalg/linalg.h"

namespace unmix::causal {
namespace {

Matrix make_random_correlation(Index size) {
  Random random(1);
  Matrix rows = Matrix::NullaryExpr(size, size + 3, [&] { return random.draw_signed_uniform(); });
  rows.rowwise().normalize();
  return compute_product_transposed(rows, rows);
}

TEST(Regression, PredictorRemovalMatchesRefit) {
  const Matrix correlation = make_random_correlation(7);
  for (Index removed = 0; removed < 6; ++removed) {
    Variables predictors = make_variable_indices(6);
    Regression changed(correlation, predictors);
    changed.remove_predictor(removed);
    std::erase(predictors, removed);
    const Vector expected =
        invert_matrix(correlation(predictors, predictors)).lazyProduct(correlation(predictors, 6));
    EXPECT_LT((changed.compute_weights(6) - expected).norm(), 1e-12);
  }
}

TEST(Regression, GainsAndLossesEqualLogVarianceChanges) {
  const Matrix correlation = make_random_correlation(5);
  const Regression full_model(correlation, Variables{0, 1, 2});
  const Regression reduced_model(correlation, Variables{0, 2});
  const double change = std::log(reduced_model.compute_residual_variance(4) /
                                 full_model.compute_residual_variance(4));
  EXPECT_NEAR(full_model.compute_losses(4)[1], change, 1e-12);
  EXPECT_NEAR(reduced_model.compute_gain(4, reduced_model.compute_coordinates(4), 1), change,
              1e-12);
}

TEST(EntropySums, MatchReferenceFormulasAtAnyLength) {
  Random random(2);
  for (const Index count : {1, 7, 64, 9001}) {
    const Matrix values =
        Matrix::NullaryExpr(2, count, [&] { return 9 * random.draw_signed_uniform(); });
    const Eigen::ArrayXd u = 0.3 * values.row(0) - 1.1 * values.row(1);
    const auto sums = kernels::compute_entropy_sums(0.3, &values(0, 0), -1.1, &values(1, 0), count);
    EXPECT_NEAR(sums.log_cosh, u.cosh().log().sum(), 1e-13 * count);
    EXPECT_NEAR(sums.skew, (u * (-u.square() / 2).exp()).sum(), 1e-13 * count);
  }
}

}  // namespace
}  // namespace unmix::causal
