#include "kernels/rowwise.h"

#include <algorithm>
#include <vector>

#include "kernels/harness.h"
#include "kernels/sort.h"

namespace unmix {
namespace {

constexpr Index kRowCount = 5;

void for_each_length(void (*check)(Index)) {
  for_each_target([&] {
    for (const Index length : {1, 2, 15, 63, 64, 65, 200, 1031}) {
      SCOPED_TRACE(length);
      check(length);
    }
  });
}

void check_centre(Index length) {
  const Buffer<double> before = make_random_tile<double>(kRowCount, length, 1);
  const Buffer<double> after = make_random_tile<double>(kRowCount, length, 1);
  const std::vector<double> offsets{0, 1, -2.5, 0.1, 3};
  std::vector<double> sums(kRowCount, 7);
  kernels::centre_tile(after.get_rows().slice_columns(0, length), offsets.data(), sums.data());
  for (Index row = 0; row < kRowCount; ++row) {
    double sum = 7;
    for (Index t = 0; t < round_up(length, kPanel); ++t) {
      const double expected = t < length ? before.get_rows().row(row)[t] - offsets[row] : 0;
      ASSERT_EQ(after.get_rows().row(row)[t], expected);
      sum += expected;
    }
    EXPECT_NEAR(sums[row], sum, 1e-13 * static_cast<double>(length));
  }
}

template <class T>
void check_square(Index length) {
  const Buffer<T> in = make_random_tile<T>(kRowCount, length, 1);
  const Buffer<T> out = make_random_tile<T>(kRowCount, length, 2);
  std::vector<double> sums(kRowCount, 7);
  kernels::square_values(to_panels(in.get_rows()), to_panels(out.get_rows()), sums.data());
  for (Index row = 0; row < kRowCount; ++row) {
    double sum = 7;
    for (Index t = 0; t < in.get_rows().n_columns; ++t) {
      const T square = in.get_rows().row(row)[t] * in.get_rows().row(row)[t];
      ASSERT_EQ(out.get_rows().row(row)[t], square);
      sum += square;
    }
    EXPECT_NEAR(sums[row], sum,
                2 * static_cast<double>(in.get_rows().n_columns) * kUnitRoundoff<T> * sum);
  }
}

template <class T>
void check_store(Index length) {
  const Buffer<double> in = make_random_tile<double>(kRowCount, length, 1);
  const Buffer<T> memory = make_random_tile<T>(kRowCount, length, 2);
  const Panels<T> out = to_contiguous_panels(memory.get_rows());
  std::vector<double> peaks(out.n_panels);
  kernels::store_tile(to_panels(in.get_rows()), out, peaks.data());
  for (Index panel = 0; panel < out.n_panels; ++panel) {
    double expected_max = 0;
    for (Index t = panel * kPanel; t < (panel + 1) * kPanel; ++t) {
      double squared_norm = 0;
      for (Index row = 0; row < kRowCount; ++row) {
        const double value = in.get_rows().row(row)[t];
        ASSERT_EQ(get_entry(out, row, t), static_cast<T>(value));
        squared_norm += value * value;
      }
      expected_max = std::max(expected_max, squared_norm);
    }
    EXPECT_NEAR(peaks[panel], expected_max, 4 * kRowCount * kUnitRoundoff<T> * expected_max);
  }
}

template <class T>
void check_sort(Index length) {
  const Buffer<T> tile = make_random_tile<T>(1, length, 1);
  std::vector<T> values(tile.get_rows().data, tile.get_rows().data + length);
  values[length / 2] = values[0];
  values[length / 3] = -std::numeric_limits<T>::infinity();
  std::vector<T> expected = values;
  std::ranges::sort(expected);
  kernels::sort_values(std::span(values));
  EXPECT_EQ(values, expected);
}

template <class T>
void check_min_max(Index length) {
  const Buffer<T> tile = make_random_tile<T>(1, length, 1);
  const std::span<const T> values(tile.get_rows().row(0), length);
  double minimum = 100;
  double maximum = -100;
  kernels::update_min_max(values, minimum, maximum);
  kernels::update_min_max(values.first(1), minimum, maximum);
  EXPECT_EQ(minimum, std::ranges::min(values));
  EXPECT_EQ(maximum, std::ranges::max(values));
}

TEST(UpdateMinMax, FindsExtremaAndNeverShrinksRange) {
  for_each_length(check_min_max<float>);
  for_each_length(check_min_max<double>);
}

TEST(Centre, SubtractsSumsAndClearsThePadding) { for_each_length(check_centre); }
TEST(Square, Float32) { for_each_length(check_square<float>); }
TEST(Square, Float64) { for_each_length(check_square<double>); }
TEST(Store, Float32) { for_each_length(check_store<float>); }
TEST(Store, Float64) { for_each_length(check_store<double>); }
TEST(Sort, Float32) { for_each_length(check_sort<float>); }
TEST(Sort, Float64) { for_each_length(check_sort<double>); }

}  // namespace
}  // namespace unmix
