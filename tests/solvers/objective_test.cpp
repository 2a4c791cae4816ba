// Each objective's gradient against central differences of its loss.
#include <gtest/gtest.h>

#include "densities/nonlinearities.h"
#include "linalg/rotations.h"
#include "solvers/adaptive/adaptive.h"
#include "solvers/adaptive/learned_objective.h"
#include "solvers/contrast_objective.h"
#include "solvers/test_mixture.h"

namespace unmix {
namespace {

class ObjectiveGradient : public testing::Test {
 protected:
  void check_gradient(Objective& objective, bool is_rotation) {
    constexpr double kStep = 1e-5;
    Point point = objective.evaluate(all_samples, rotation, true);
    objective.accept_point(all_samples, point);
    for (std::uint64_t seed = 10; seed < 13; ++seed) {
      Matrix direction = make_random_matrix(kSourceCount, kSourceCount, seed);
      if (is_rotation) direction = (direction - direction.transpose()).eval();
      const auto compute_loss = [&](double step) {
        const Matrix moved = objective.apply_step(rotation, step * direction, thread_pool);
        return objective.evaluate(all_samples, moved, false).loss;
      };
      const double expected = (compute_loss(kStep) - compute_loss(-kStep)) / (2 * kStep);
      ASSERT_GT(std::abs(expected), 1e-5);
      EXPECT_NEAR(point.gradient.cwiseProduct(direction).sum() / expected, 1, 1e-3);
    }
  }

  const Options options{.preparation = {.precision = Precision::float64}};
  ThreadPool thread_pool{options.execution};
  const WhitenedData data = whiten(*as_recording(TestMixture().channels), options.preparation);
  Problem problem{*data.samples, {}, options, thread_pool};
  Subsample all_samples = problem.get_full_data();
  const Matrix rotation = compute_polar_factor(make_random_matrix(kSourceCount, kSourceCount, 5));
};

TEST_F(ObjectiveGradient, MatchesForEachContrast) {
  for (const std::string_view name : get_enum_names<Contrast>()) {
    SCOPED_TRACE(name);
    ContrastObjective objective(make_contrast_terms(parse_enum<Contrast>(name)), true);
    check_gradient(objective, true);
  }
}

TEST_F(ObjectiveGradient, MatchesForAFixedDensity) {
  LikelihoodObjective objective({to_negative_log_density(make_default_density(true)).nonlinearity});
  check_gradient(objective, false);
}

TEST_F(ObjectiveGradient, MatchesForExtendedInfomax) {
  ExtendedObjective objective({Nonlinearity::Kind::log_cosh}, kSourceCount);
  check_gradient(objective, false);
}

TEST_F(ObjectiveGradient, MatchesForLearnedDensities) {
  LearnedObjective objective(learn_densities(all_samples, rotation), kSampleCount);
  check_gradient(objective, false);
}

}  // namespace
}  // namespace unmix
