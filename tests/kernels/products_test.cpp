#include "kernels/products.h"

#include <cmath>

#include "kernels/harness.h"

namespace unmix {
namespace {

using kernels::MatrixStructure;

struct ProductSize {
  Index n_rows;
  Index n_operand_rows;
  Index n_panels;
};

// Every remainder of a group of rows, and sizes just past the powers of two.
constexpr ProductSize kProductSizes[] = {
    {1, 1, 1}, {2, 2, 3},   {3, 3, 1},  {4, 4, 2},   {5, 5, 1},   {6, 6, 13},
    {7, 7, 2}, {11, 11, 1}, {1, 70, 2}, {70, 1, 1},  {13, 4, 5},  {17, 17, 3},
    {2, 9, 2}, {33, 33, 1}, {8, 3, 25}, {67, 67, 1}, {9, 515, 1}, {131, 131, 1}};

/// The error of a sum of n products is at most n unit roundoffs times the sum of their magnitudes.
/// The same bound applies to the reference sum.
template <class T, class Term>
bool is_close_to_sum(double actual, Index n_terms, const Term& get_term) {
  double sum = 0;
  double absolute_sum = 0;
  for (Index k = 0; k < n_terms; ++k) {
    const double value = get_term(k);
    sum += value;
    absolute_sum += std::abs(value);
  }
  return std::abs(actual - sum) <=
         2 * static_cast<double>(n_terms) * kUnitRoundoff<T> * absolute_sum;
}

template <class T>
void check_multiply(ProductSize size, MatrixStructure shape) {
  const Index n_columns = size.n_panels * kPanel;
  const Buffer<T> weight_tile = make_random_tile<T>(size.n_rows, size.n_operand_rows, 1);
  const Rows<T> weights = weight_tile.get_rows().slice_columns(0, size.n_operand_rows);
  for (Index row = 0; shape == MatrixStructure::lower_triangular && row < size.n_rows; ++row) {
    std::fill(weights.row(row) + row + 1, weights.row(row) + size.n_operand_rows, T{0});
  }
  const Buffer<T> in_tile = make_random_tile<T>(size.n_operand_rows, n_columns, 2);
  const Buffer<T> out_tile = make_random_tile<T>(size.n_rows + 1, n_columns, 3);
  const Panels<const T> in = to_contiguous_panels(in_tile.get_rows());
  const Panels<T> out = to_panels(out_tile.get_rows().rows(0, size.n_rows));
  const T sentinel = *out_tile.get_rows().row(size.n_rows);

  kernels::multiply_matrices(weights, in, out, shape);

  EXPECT_EQ(*out_tile.get_rows().row(size.n_rows), sentinel);
  for (Index row = 0; row < size.n_rows; ++row) {
    for (Index t = 0; t < n_columns; ++t) {
      const auto get_term = [&](Index k) { return weights.row(row)[k] * get_entry(in, k, t); };
      ASSERT_TRUE(is_close_to_sum<T>(get_entry(out, row, t), size.n_operand_rows, get_term))
          << row << ", " << t;
    }
  }
}

template <class T>
void check_row_products(ProductSize size, MatrixStructure shape) {
  const Index n_columns = size.n_panels * kPanel;
  const Buffer<T> a_tile = make_random_tile<T>(size.n_rows, n_columns, 1);
  const Buffer<T> b_tile = make_random_tile<T>(size.n_operand_rows, n_columns, 2);
  const Panels<const T> a = to_panels(a_tile.get_rows());
  const Panels<const T> b = to_contiguous_panels(b_tile.get_rows());
  const Buffer<double> before = make_random_tile<double>(size.n_rows, size.n_operand_rows + 1, 3);
  const Buffer<double> after = make_random_tile<double>(size.n_rows, size.n_operand_rows + 1, 3);

  kernels::add_row_products(a, b, after.get_rows().slice_columns(0, size.n_operand_rows), shape);

  for (Index row = 0; row < size.n_rows; ++row) {
    const double* start = before.get_rows().row(row);
    const double* sums = after.get_rows().row(row);
    ASSERT_EQ(sums[size.n_operand_rows], start[size.n_operand_rows]);
    for (Index column = 0;
         column < (shape == MatrixStructure::full ? size.n_operand_rows : row + 1); ++column) {
      const auto get_term = [&](Index t) {
        return t == n_columns ? start[column] : get_entry(a, row, t) * get_entry(b, column, t);
      };
      ASSERT_TRUE(is_close_to_sum<T>(sums[column], n_columns + 1, get_term))
          << row << ", " << column;
    }
  }
}

void for_each_size(void (*check)(ProductSize, MatrixStructure)) {
  for_each_target([&] {
    for (const ProductSize& size : kProductSizes) {
      SCOPED_TRACE(testing::Message() << size.n_rows << " x " << size.n_operand_rows);
      check(size, MatrixStructure::full);
      if (size.n_rows == size.n_operand_rows) check(size, MatrixStructure::lower_triangular);
    }
  });
}

TEST(Multiply, Float32) { for_each_size(check_multiply<float>); }
TEST(Multiply, Float64) { for_each_size(check_multiply<double>); }
TEST(RowProducts, Float32) { for_each_size(check_row_products<float>); }
TEST(RowProducts, Float64) { for_each_size(check_row_products<double>); }

// Otherwise the tests in this directory would check one instruction set several times.
TEST(Dispatch, UsesSelectedTarget) {
  for_each_target([] {
    EXPECT_STREQ(kernels::get_instruction_set(), hwy::TargetName(hwy::SupportedTargets()));
  });
}

}  // namespace
}  // namespace unmix
