#include <gtest/gtest.h>

#include "backends/samples.h"
#include "linalg/rotations.h"
#include "matrices.h"
#include "unmix/fit.h"

namespace unmix {
namespace {

/// Data of which the principal axes and their variances are known exactly.
struct KnownData {
  KnownData(const Vector& deviations, Index n_channels, Index n_samples)
      : variances(deviations.cwiseAbs2()), mean(100 * make_random_matrix(n_channels, 1, 1)) {
    const auto orthonormalise_rows = [](const Matrix& rows) {
      return multiply_reference(
          compute_inverse_square_root(multiply_transposed_reference(rows, rows)).value(), rows);
    };
    axes = orthonormalise_rows(make_random_matrix(deviations.size(), n_channels, 2));
    Matrix scores = make_random_matrix(deviations.size(), n_samples, 3);
    scores = orthonormalise_rows(scores.colwise() - Vector(scores.rowwise().mean())) *
             std::sqrt(n_samples);
    centred = multiply_reference(axes.transpose() * deviations.asDiagonal(), scores);
    channels = centred.colwise() + mean;
  }

  /// Whitens with `preparation`, and checks the invariants that hold for all options.
  [[nodiscard]] Whitening whiten_and_check(const Preparation& preparation) const {
    const WhitenedData data = whiten(*as_recording(channels), preparation);
    const Whitening& actual = data.whitening;
    const Matrix white = multiply_reference(actual.whitening, centred);
    EXPECT_LT(compute_max_difference(actual.mean, mean), 1e-11);
    EXPECT_NEAR(actual.total_variance, variances.sum(), 1e-10 * variances.sum());
    EXPECT_LT(compute_identity_error(multiply_transposed_reference(white, white) / white.cols()),
              1e-7);
    EXPECT_LT(compute_identity_error(multiply_reference(actual.whitening, actual.dewhitening)),
              1e-9);
    EXPECT_LT(compute_max_difference(
                  data.samples->gather_values(Selection::make_stratified(white.cols())), white),
              1e-6);
    return actual;
  }

  /// The distance of the columns of `actual.dewhitening` from the leading axes times their
  /// deviations.
  [[nodiscard]] double compute_principal_axis_error(const Whitening& actual) const {
    const Index count = actual.whitening.rows();
    return compute_max_difference(
        multiply_reference(axes.topRows(count), actual.dewhitening).cwiseAbs2(),
        variances.head(count).asDiagonal().toDenseMatrix());
  }

  Vector variances;
  Vector mean;
  Matrix axes;
  Matrix centred;
  Matrix channels;
};

const KnownData& get_five_channel_data() {
  static const KnownData data(Vector{{8, 4, 4 / std::sqrt(2.0), 2, 1}}, 5, 1001);
  return data;
}

TEST(Whitening, DefaultRetainsAllDimensions) {
  EXPECT_EQ(get_five_channel_data().whiten_and_check({}).whitening.rows(), 5);
}

TEST(Whitening, PcaBasisMatchesPrincipalAxes) {
  const Whitening actual = get_five_channel_data().whiten_and_check({.basis = WhiteningBasis::pca});
  EXPECT_EQ(actual.whitening.rows(), 5);
  EXPECT_LT(get_five_channel_data().compute_principal_axis_error(actual), 1e-9);
}

TEST(Whitening, ZcaBasisIsSymmetricInverseSquareRoot) {
  const KnownData& data = get_five_channel_data();
  const Matrix root = multiply_reference(data.axes.transpose(),
                                         data.variances.cwiseSqrt().asDiagonal() * data.axes);
  EXPECT_LT(compute_max_difference(
                data.whiten_and_check({.basis = WhiteningBasis::zca}).dewhitening, root),
            1e-9);
}

TEST(Whitening, ComponentCountSelectsLeadingAxes) {
  for (const Index count : {1, 3, 5}) {
    const Whitening actual = get_five_channel_data().whiten_and_check(
        {.n_components = count, .basis = WhiteningBasis::pca});
    EXPECT_EQ(actual.whitening.rows(), count);
    EXPECT_LT(get_five_channel_data().compute_principal_axis_error(actual), 1e-9);
  }
}

TEST(Whitening, VarianceShareSelectsMinimumAxisCount) {
  // The variances add up to 64, 80, 88, 92 and 93.
  for (const auto& [fraction, count] :
       {std::pair{0.1, 1}, {63.9 / 93, 1}, {64.1 / 93, 2}, {0.95, 4}, {0.999, 5}}) {
    const Whitening actual = get_five_channel_data().whiten_and_check({.variance_share = fraction});
    EXPECT_EQ(actual.whitening.rows(), count) << fraction;
    EXPECT_LT(get_five_channel_data().compute_principal_axis_error(actual), 1e-9);
  }
}

TEST(Whitening, ComponentCountIsLimitedToRank) {
  EXPECT_EQ(
      KnownData(Vector{{3, 2, 1}}, 7, 500).whiten_and_check({.n_components = 6}).whitening.rows(),
      3);
}

TEST(Whitening, RetainsFullRankOfIllConditionedMixture) {
  EXPECT_EQ(KnownData(Vector{{1e3, 10, 0.1, 1e-3}}, 4, 3000).whiten_and_check({}).whitening.rows(),
            4);
}

TEST(Whitening, FindsLeadingAxesOfWideData) {
  const Vector deviations = Vector::LinSpaced(24, 0, -5).array().exp();
  // With a covariance matrix, and too wide for one.
  for (const auto& [n_channels, n_samples] : {std::pair{300, 320}, {5000, 60}}) {
    const KnownData data(deviations, n_channels, n_samples);
    const Whitening by_count = data.whiten_and_check({.n_components = 4});
    EXPECT_EQ(by_count.whitening.rows(), 4);
    EXPECT_LT(data.compute_principal_axis_error(by_count), 1e-4);
    // Each variance is 0.647 of the one before.
    EXPECT_EQ(data.whiten_and_check({.variance_share = 0.9}).whitening.rows(), 6);
  }
}

TEST(Whitening, UncentredDataHasIdentitySecondMoments) {
  const Matrix& channels = get_five_channel_data().channels;
  const Whitening actual = whiten(*as_recording(channels), {.centre = false}).whitening;
  const Matrix white = multiply_reference(actual.whitening, channels);
  EXPECT_TRUE(actual.mean.isZero(0));
  EXPECT_LT(compute_identity_error(multiply_transposed_reference(white, white) / white.cols()),
            1e-9);
}

}  // namespace
}  // namespace unmix
