#include "kernels/scores.h"

#include "kernels/harness.h"
#include "reference_formulas.h"

namespace unmix {
namespace {

// Lengths near one vector, one panel, and the batches of values that share a logarithm.
constexpr Index kScoreLengths[] = {1, 3, 17, 63, 64, 65, 513, 1024, 1090};

/// Mostly small values, like sources, with a zero and two outliers. The padding is nonzero.
template <class T>
Buffer<T> make_source_row(Index length) {
  Buffer<T> tile = make_random_tile<T>(1, length, length);
  T* values = tile.get_rows().data;
  for (Index t = 0; t < length; ++t) values[t] *= 6 * std::abs(values[t]);
  if (length > 16) std::ranges::copy(std::array<T, 3>{0, 90, -45}, values + 13);
  return tile;
}

/// The absolute tolerance for `value`: a multiple of the unit roundoff times 1 + |value|.
template <class T>
double compute_tolerance(const Nonlinearity& nonlinearity, double value) {
  // Positions are clamped slightly below a spline's last knot.
  if (nonlinearity.kind == Nonlinearity::Kind::piecewise) return 3e-5 * (1 + std::abs(value));
  // Exponentials are clamped slightly above zero.
  return 64 * kUnitRoundoff<T> * (1 + std::abs(value)) + 1e-12;
}

template <class T>
void check_apply(const Nonlinearity& nonlinearity, Index length) {
  const Buffer<T> tile = make_source_row<T>(length);
  const std::span<const T> values(tile.get_rows().data, length);
  const Buffer<T> outputs = make_random_tile<T>(3, length, 1);
  const Rows<T> out = outputs.get_rows();
  const kernels::ScoreSums sums =
      kernels::apply_nonlinearity(nonlinearity, values, out.row(0), out.row(1));

  kernels::ScoreSums expected;
  kernels::ScoreSums tolerance;
  for (Index t = 0; t < length; ++t) {
    const ReferenceTerms terms = compute_reference_terms(nonlinearity, values[t]);
    ASSERT_NEAR(out.row(0)[t], terms.score, compute_tolerance<T>(nonlinearity, terms.score))
        << values[t];
    ASSERT_NEAR(out.row(1)[t], terms.slope, compute_tolerance<T>(nonlinearity, terms.slope))
        << values[t];
    expected.loss += terms.loss;
    expected.slope += terms.slope;
    tolerance.loss += compute_tolerance<T>(nonlinearity, terms.loss);
    tolerance.slope += compute_tolerance<T>(nonlinearity, terms.slope);
  }
  EXPECT_NEAR(sums.loss, expected.loss, tolerance.loss);
  EXPECT_NEAR(sums.slope, expected.slope, tolerance.slope);
  // The subsequent products read complete panels, so the padding must be zero.
  for (Index t = length; t < out.n_columns; ++t) {
    ASSERT_EQ(out.row(0)[t], 0);
    ASSERT_EQ(out.row(1)[t], 0);
  }

  const kernels::ScoreSums without_slopes =
      kernels::apply_nonlinearity(nonlinearity, values, out.row(2), nullptr);
  EXPECT_NEAR(without_slopes.loss, expected.loss, tolerance.loss);
  EXPECT_NEAR(without_slopes.slope, expected.slope, tolerance.slope);
  EXPECT_TRUE(std::equal(out.row(0), out.row(0) + out.n_columns, out.row(2)));
}

void check_losses(const Nonlinearity& nonlinearity, Index length) {
  const Buffer<double> tile = make_source_row<double>(length);
  const std::span<const double> values(tile.get_rows().data, length);
  std::vector<double> losses(tile.get_rows().n_columns);
  kernels::write_losses(nonlinearity, values, losses.data());
  for (Index t = 0; t < length; ++t) {
    const double expected = compute_reference_terms(nonlinearity, values[t]).loss;
    ASSERT_NEAR(losses[t], expected, compute_tolerance<double>(nonlinearity, expected))
        << values[t];
  }
}

void for_each_formula(void (*check)(const Nonlinearity&, Index)) {
  for_each_target([&] {
    for (const Nonlinearity& nonlinearity : make_all_nonlinearities()) {
      SCOPED_TRACE(testing::Message()
                   << "kind " << static_cast<int>(nonlinearity.kind) << ", a " << nonlinearity.a);
      for (const Index length : kScoreLengths) check(nonlinearity, length);
    }
  });
}

TEST(Apply, Float32) { for_each_formula(check_apply<float>); }
TEST(Apply, Float64) { for_each_formula(check_apply<double>); }
TEST(WriteLosses, Float64) { for_each_formula(check_losses); }

template <class T>
void check_histogram() {
  const Warp warp{.centre = 0.3, .width = 1.4, .offset = -2, .scale = kHistogramBins / 4.0};
  for (const Index length : kScoreLengths) {
    const Buffer<T> tile = make_source_row<T>(length);
    const std::span<const T> values(tile.get_rows().data, length);
    std::vector<double> counts(kHistogramBins, 1);
    std::vector<double> expected = counts;
    kernels::add_histogram(warp, values, counts);
    for (const T value : values) add_reference_count(warp, value, expected);
    for (int bin = 0; bin < kHistogramBins; ++bin) {
      // Positions range up to kHistogramBins, and have float32 rounding error at that magnitude.
      ASSERT_NEAR(counts[bin], expected[bin],
                  8 * kHistogramBins * kUnitRoundoff<float> * expected[bin])
          << "bin " << bin << " of " << length << " values";
    }
  }
}

TEST(Histogram, Float32) { for_each_target(check_histogram<float>); }
TEST(Histogram, Float64) { for_each_target(check_histogram<double>); }

}  // namespace
}  // namespace unmix
