#include <gtest/gtest.h>

#include "core/random.h"
#include "reference_formulas.h"

namespace unmix {
namespace {

constexpr double kStep = 1e-6;

/// A non-uniform grid, so that no point coincides with a knot.
std::vector<double> make_grid(double shift) {
  std::vector<double> values;
  for (int k = -40; k <= 40; ++k) values.push_back(0.0037 * k * std::abs(k) + 0.003 + shift);
  return values;
}

void expect_derivative(const std::vector<double>& derivative, const std::vector<double>& below,
                       const std::vector<double>& above) {
  for (std::size_t k = 0; k < derivative.size(); ++k) {
    ASSERT_NEAR(derivative[k], (above[k] - below[k]) / (2 * kStep),
                1e-6 * (1 + std::abs(derivative[k])))
        << "at " << make_grid(0)[k];
  }
}

/// The integral of `density`, on a sinh grid that is fine near 0 and covers the tails.
double integrate_density(const Density& density) {
  constexpr double kSpacing = 0.002;
  std::vector<double> values;
  for (int k = -8000; k <= 8000; ++k) values.push_back(std::sinh(k * kSpacing));
  const std::vector<double> logs = log_density(density, values);
  double mass = 0;
  for (std::size_t k = 0; k < values.size(); ++k) {
    mass += std::exp(logs[k]) * std::hypot(1, values[k]) * kSpacing;
  }
  return mass;
}

std::vector<Density> make_named_densities() {
  std::vector<Density> densities;
  for (const char* name : {"logistic", "sech", "laplace", "t:1", "t:5", "t:300", "gengauss:0.7",
                           "gengauss:2", "gengauss:4"}) {
    densities.push_back(parse_density(name));
    densities.push_back(densities.back());
    densities.back().scale = -1.7;
  }
  return densities;
}

TEST(Nonlinearities, DerivativesMatchFiniteDifferences) {
  for (const Nonlinearity& nonlinearity : make_all_nonlinearities()) {
    SCOPED_TRACE(static_cast<int>(nonlinearity.kind));
    const NonlinearityValues below = evaluate_nonlinearity(nonlinearity, make_grid(-kStep));
    const NonlinearityValues at = evaluate_nonlinearity(nonlinearity, make_grid(0));
    const NonlinearityValues above = evaluate_nonlinearity(nonlinearity, make_grid(kStep));
    expect_derivative(at.scores, below.losses, above.losses);
    expect_derivative(at.slopes, below.scores, above.scores);
  }
}

TEST(Densities, ScoresMatchFiniteDifferences) {
  std::vector<Density> densities = make_named_densities();
  densities.push_back(make_oscillating_density(9));
  for (const Density& density : densities) {
    SCOPED_TRACE(static_cast<int>(density.family));
    // The score is the negated derivative, so the two offsets are swapped.
    expect_derivative(score(density, make_grid(0)), log_density(density, make_grid(kStep)),
                      log_density(density, make_grid(-kStep)));
  }
}

TEST(Densities, IntegrateToOne) {
  for (const Density& density : make_named_densities()) {
    // Smoothing the corner removes some mass from a sharp peak.
    const bool is_sharp = density.shape == 0.7;
    EXPECT_NEAR(integrate_density(density), 1, is_sharp ? 2e-3 : 2e-4)
        << static_cast<int>(density.family) << " " << density.shape;
  }
}

TEST(Densities, LearnedDensityApproximatesTrueDensity) {
  Random random(1);
  std::vector<double> values(20'000);
  for (double& value : values) {
    const double probability = random.draw_uniform();
    value = 5 + 3 * std::log(probability / (1 - probability));
  }
  const Density learned = learn_density(values);
  EXPECT_NEAR(integrate_density(learned), 1, 0.01);

  const std::vector<double> logs = log_density(learned, values);
  double divergence = 0;
  for (std::size_t k = 0; k < values.size(); ++k) {
    divergence += -std::log(12) - 2 * std::log(std::cosh((values[k] - 5) / 6)) - logs[k];
  }
  EXPECT_NEAR(divergence / static_cast<double>(values.size()), 0, 0.003);
}

TEST(Densities, RejectsInvalidNames) {
  for (const char* name : {"", "normal", "t", "t:", "t:0", "t:5x", "gengauss:nan", "laplace:1"}) {
    EXPECT_THROW(parse_density(name), OptionError) << name;
  }
}

}  // namespace
}  // namespace unmix
