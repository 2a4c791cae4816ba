#include "unmix/measures.h"

#include <gmock/gmock.h>

#include <cmath>
#include <numbers>
#include <random>

#include "linalg/linalg.h"
#include "measures/signals.h"
#include "unmix/fit.h"

namespace unmix {
namespace {

using std::numbers::e;
using std::numbers::pi;
using std::numbers::sqrt2;
using std::numbers::sqrt3;
using testing::HasSubstr;
using testing::ThrowsMessage;

const double kGaussianEntropy = std::log(2 * pi * e) / 2;

/// A distribution of zero mean and unit variance, with its closed forms.
struct KnownDistribution {
  const char* name;
  double (*quantile)(double);
  double skewness;
  double kurtosis;
  double entropy;
  double mean_gaussian_kernel;  ///< E exp(-y^2 / 2)
};

double compute_gaussian_quantile(double probability) {
  double value = 0;  // Newton's method is monotonic from here.
  for (double step = 1; std::abs(step) > 1e-9; value -= step) {
    step = (std::erfc(-value / sqrt2) / 2 - probability) * std::sqrt(2 * pi) *
           std::exp(value * value / 2);
  }
  return value;
}

const KnownDistribution kUniform{"uniform",
                                 [](double probability) { return sqrt3 * (2 * probability - 1); },
                                 0,
                                 -1.2,
                                 std::log(2 * sqrt3),
                                 std::sqrt(pi / 6) * std::erf(sqrt3 / sqrt2)};
const KnownDistribution kLaplace{
    "Laplace",
    [](double probability) {
      return std::copysign(std::log(1 - std::abs(2 * probability - 1)), probability - 0.5) / sqrt2;
    },
    0,
    3,
    1 + std::log(sqrt2),
    std::sqrt(pi) * e* std::erfc(1)};
const KnownDistribution kExponential{"exponential",
                                     [](double probability) { return -std::log(1 - probability) - 1; },
                                     2,
                                     6,
                                     1,
                                     std::sqrt(pi / (2 * e))};
const KnownDistribution kGaussian{"Gaussian", compute_gaussian_quantile, 0,
                                  0,          kGaussianEntropy,          1 / sqrt2};

/// Equally spaced quantiles, which have no sampling noise, in random order.
std::vector<double> make_shuffled_quantiles(const KnownDistribution& distribution, int count,
                                            int seed = 0) {
  std::vector<double> values(count);
  for (int i = 0; i < count; ++i) values[i] = distribution.quantile((i + 0.5) / count);
  std::ranges::shuffle(values, std::mt19937_64(seed));
  return values;
}

Matrix make_independent_rows(const std::vector<KnownDistribution>& distributions,
                             int count = 40000) {
  Matrix signals(distributions.size(), count);
  for (int row = 0; row < signals.rows(); ++row) {
    std::ranges::copy(make_shuffled_quantiles(distributions[row], count, row + 1),
                      signals.row(row).data());
  }
  return signals;
}

template <class Function>
double compute_mean(const std::vector<double>& values, Function function) {
  double sum = 0;
  for (const double value : values) sum += function(value);
  return sum / static_cast<double>(values.size());
}

void expect_closed_forms(const KnownDistribution& distribution) {
  SCOPED_TRACE(distribution.name);
  const std::vector<double> standardised = make_shuffled_quantiles(distribution, 100000);
  std::vector<double> values = standardised;
  for (double& value : values) value = 1e4 + 5 * value;
  EXPECT_NEAR(skewness(values), distribution.skewness, 0.01);
  EXPECT_NEAR(kurtosis(values), distribution.kurtosis, 0.05);
  for (const auto estimator : {EntropyEstimator::spacing, EntropyEstimator::density}) {
    // A spline smooths the discontinuities of a density.
    const double tolerance = estimator == EntropyEstimator::spacing ? 0.005 : 0.03;
    EXPECT_NEAR(entropy(values, estimator), distribution.entropy + std::log(5), tolerance);
    EXPECT_NEAR(negentropy(values, estimator), kGaussianEntropy - distribution.entropy, tolerance);
  }

  const double kurtosis_term = std::pow(distribution.kurtosis, 2) / 48;
  EXPECT_NEAR(negentropy(values, Contrast::kurtosis), kurtosis_term, 0.015);
  EXPECT_NEAR(negentropy(values, Contrast::moments),
              std::pow(distribution.skewness, 2) / 12 + kurtosis_term, 0.015);
  EXPECT_NEAR(negentropy(values, Contrast::gauss),
              24 / (16 * sqrt3 - 27) * std::pow(distribution.mean_gaussian_kernel - 1 / sqrt2, 2),
              1e-4);
  // These two expectations have no closed form; the quantiles integrate them.
  const double even = compute_mean(standardised, [](double y) { return std::log(std::cosh(y)); });
  const double odd = compute_mean(standardised, [](double y) { return y * std::exp(-y * y / 2); });
  const double logcosh_term = 79.015567 * std::pow(even - 0.3745672075, 2);
  EXPECT_NEAR(negentropy(values, Contrast::logcosh), logcosh_term, 2e-4);
  EXPECT_NEAR(negentropy(values, Contrast::skew), logcosh_term + 36 / (8 * sqrt3 - 9) * odd * odd,
              2e-4);
}

TEST(Measures, UnivariateMeasuresMatchClosedForms) {
  for (const auto& distribution : {kUniform, kLaplace, kExponential, kGaussian})
    expect_closed_forms(distribution);
}

TEST(Measures, AreAccurateAtExtremeScales) {
  for (const double scale : {1e-200, 1e200}) {
    std::vector<double> values = make_shuffled_quantiles(kUniform, 10000);
    for (double& value : values) value *= scale;
    EXPECT_NEAR(kurtosis(values), -1.2, 1e-3);
    EXPECT_NEAR(entropy(values), kUniform.entropy + std::log(scale), 0.01);
  }
}

TEST(Measures, GaussianMutualInformationMatchesClosedForm) {
  const Matrix signals = compute_product(Matrix{{1, 0, 0}, {0.6, 0.8, 0}, {0, 0, 1}},
                                         make_independent_rows({kGaussian, kGaussian, kGaussian}));
  const Measurements actual = compute_measurements(*as_recording(signals));
  EXPECT_NEAR(actual.pairwise_mutual_information(1, 0), -std::log(0.8), 0.012);
  EXPECT_NEAR(actual.pairwise_mutual_information(0, 2), 0, 0.003);
  EXPECT_NEAR(actual.mutual_information, -std::log(0.8), 0.012);
}

TEST(Measures, InformationOfSumAndDifferenceOfUniformsIsOneMinusLogTwo) {
  const Matrix rotation{{1, 1}, {1, -1}};  // The outputs are triangular and uncorrelated.
  const Matrix signals = compute_product(rotation, make_independent_rows({kUniform, kUniform}));
  const RecordingPtr recording = as_recording(signals);
  EXPECT_NEAR(mutual_information_reduction(invert_matrix(rotation), *recording), 1 - std::log(2),
              0.015);
  EXPECT_NEAR(mutual_information(*recording), 1 - std::log(2), 0.015);
  // The bins blur the sharp edge of the square.
  EXPECT_NEAR(pairwise_mutual_information(*recording)(0, 1), 1 - std::log(2), 0.06);
}

TEST(Measures, InformationOfDiscreteAndDegenerateChannels) {
  Matrix signals = make_independent_rows({kUniform, kUniform, kUniform}, 4000);
  signals.row(1) = (signals.row(0).array() > kUniform.quantile(0.9)).cast<double>();
  signals.row(2).setConstant(7);
  const Measurements actual = compute_measurements(*as_recording(signals));
  const double entropy_of_flag = -0.9 * std::log(0.9) - 0.1 * std::log(0.1);
  EXPECT_NEAR(actual.pairwise_mutual_information(0, 1), entropy_of_flag, 0.05);
  EXPECT_EQ(actual.pairwise_mutual_information(0, 2), 0);
  EXPECT_TRUE(std::isnan(actual.channels[0].values[2]));
  signals.row(2) = signals.row(0) + signals.row(1);
  EXPECT_EQ(mutual_information(*as_recording(signals)), INFINITY);
}

TEST(Measures, ReductionWithFewerComponentsStartsFromPrincipalComponents) {
  // The principal components are the sum and the difference of the two sources.
  const Matrix axes = Matrix{{1, 2}, {2, 1}, {2, -2}} / 3;
  const Matrix rotation{{2, 2}, {1, -1}};
  const Matrix signals =
      compute_product(compute_product(axes, rotation), make_independent_rows({kUniform, kUniform}));
  EXPECT_NEAR(
      mutual_information_reduction(compute_product_transposed(invert_matrix(rotation), axes),
                                   *as_recording(signals)),
      1 - std::log(2), 0.015);
}

TEST(Measures, FittedLogLikelihoodEqualsNegativeEntropy) {
  const Matrix mixing{{3, 1}, {0.5, 2}};
  const Matrix signals = compute_product(mixing, make_independent_rows({kLaplace, kGaussian}));
  const RecordingPtr recording = as_recording(signals);
  EXPECT_NEAR(mean_log_likelihood(fit(*recording).model, *recording),
              -kLaplace.entropy - kGaussianEntropy - std::log(5.5), 0.01);
}

TEST(Measures, AmariErrorIgnoresOrderScaleAndSign) {
  const Matrix mixing{{1, 1}, {0.5, 2}};
  EXPECT_NEAR(amari_error(compute_product(Matrix{{0, -3}, {2, 0}}, invert_matrix(mixing)), mixing),
              0, 1e-15);
  const Matrix identity = Matrix::Identity(2, 2);
  EXPECT_DOUBLE_EQ(amari_error(Matrix{{1, 0.1}, {0, 2}}, identity), (0.1 + 0.05) / 4);
  EXPECT_DOUBLE_EQ(amari_error(Matrix::Ones(3, 3), Matrix::Identity(3, 3)), 2);
  const Matrix sources = make_independent_rows({kUniform, kUniform});
  EXPECT_NEAR(amari_error(Matrix{{1, 0.1}, {0, 2}}, identity, *as_recording(sources)), 0.2 / 4,
              1e-3);
}

TEST(Measures, RejectInvalidInputWithSpecificMessages) {
  const auto throws_input_error = [](const char* substring) {
    return ThrowsMessage<InputError>(HasSubstr(substring));
  };
  EXPECT_THAT(
      [] {
        kurtosis(std::vector{1.0, 2.0, 3.0});
      },
      throws_input_error("need 4 values, but got 3"));
  EXPECT_THAT([] { entropy(std::vector(9, 0.1)); }, throws_input_error("all equal"));
  EXPECT_THAT(
      [] {
        negentropy(std::vector<double>{1, 2, NAN, 4});
      },
      throws_input_error("value 2 is nan"));
  EXPECT_THAT([] { get_negentropy_measure("cube"); },
              ThrowsMessage<OptionError>(HasSubstr("logcosh")));

  Matrix signals = make_independent_rows({kUniform, kLaplace}, 100);
  const RecordingPtr recording = as_recording(signals);
  EXPECT_THAT([&] { mutual_information_reduction(Matrix::Ones(2, 2), *recording); },
              throws_input_error("linearly dependent"));
  EXPECT_THAT([&] { mutual_information_reduction(Matrix::Ones(2, 3), *recording); },
              throws_input_error("2 x 3, but for 2 channels"));
  EXPECT_THAT([] { amari_error(Matrix::Ones(2, 3), Matrix::Ones(2, 2)); },
              throws_input_error("3 columns"));
  EXPECT_THAT([] { amari_error(Matrix::Zero(2, 2), Matrix::Ones(2, 2)); },
              throws_input_error("of zeros"));
  signals.row(1).setZero();
  EXPECT_THAT([&] { measure_channels(*recording, kurtosis); },
              throws_input_error("channel 1 is constant"));
  signals(1, 70) = INFINITY;
  EXPECT_THAT([&] { compute_measurements(*recording); },
              throws_input_error("row 70, channel 1 is inf"));
}

TEST(Measures, StratifiedSampleHasOneIndexPerSegment) {
  for (Index index = 0; index < 1000; ++index) {
    EXPECT_EQ(get_stratified_index(index, 1000, 7'000'000'000'000) / 7'000'000'000, index);
    EXPECT_EQ(get_stratified_index(index, 1000, 1000), index);
  }
}

}  // namespace
}  // namespace unmix
