#include "measures/spacing_entropy.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>
#include <vector>

namespace unmix {
namespace {

std::vector<double> make_gaussian_values(int count) {
  std::mt19937_64 random(count);
  std::normal_distribution<double> normal;
  std::vector<double> values(count);
  std::ranges::generate(values, [&] { return normal(random); });
  return values;
}

double compute_reference_entropy(std::vector<double> values, double offset) {
  std::ranges::sort(values);
  const int count = static_cast<int>(values.size());
  const int window = static_cast<int>(std::sqrt(count) / 2);
  double sum = 0;
  for (int i = 0; i < count; ++i) {
    const double spacing =
        values[std::min(i + window, count - 1)] - values[std::max(i - window, 0)];
    sum += std::log((spacing + offset) * count / (2 * window));
  }
  return sum / count;
}

TEST(SpacingEntropy, MatchesVasicekFormula) {
  for (const int count : {4, 5, 16, 99, 4109, 30504}) {
    for (const double offset : {0.0, 0.05}) {
      std::vector<double> values = make_gaussian_values(count);
      std::vector<float> floats(values.begin(), values.end());
      const double expected = compute_reference_entropy(values, offset);
      EXPECT_NEAR(estimate_spacing_entropy(std::span(values), offset), expected, 1e-12) << count;
      EXPECT_NEAR(estimate_spacing_entropy(std::span(floats), offset), expected, 1e-5) << count;
    }
  }
}

TEST(SpacingEntropy, IsAccurateForQuantisedValues) {
  std::vector<double> values = make_gaussian_values(40000);
  for (double& value : values) value = std::round(10 * value);
  ASSERT_TRUE(std::isinf(compute_reference_entropy(values, 0)));
  EXPECT_NEAR(estimate_spacing_entropy(std::span(values)),
              std::log(10 * std::sqrt(2 * std::numbers::pi * std::numbers::e)), 0.01);
}

TEST(SpacingEntropy, IsMinusInfinityForBinaryValues) {
  std::vector<double> values = make_gaussian_values(1000);
  for (double& value : values) value = value > 0 ? 1 : -1;
  EXPECT_EQ(estimate_spacing_entropy(std::span(values)), -INFINITY);
}

}  // namespace
}  // namespace unmix
