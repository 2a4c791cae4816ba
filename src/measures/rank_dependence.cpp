#include "measures/rank_dependence.h"

#include <array>
#include <cmath>

#include "core/random.h"
#include "kernels/sort.h"
#include "linalg/linalg.h"

namespace unmix {
namespace {

/// The indices of `values` in ascending order, after dithering. Without the dither, slight leakage
/// from another source would determine the order of a sparse or discrete source's tied values.
std::vector<Index> sort_dithered(std::span<const double> values, Random random) {
  constexpr double kDitherAmplitude = 0.085;
  constexpr double kResolution = 0x1p12;
  // Each key holds its index in the low digits, so that the SIMD sort of plain values suffices.
  const auto count = static_cast<double>(values.size());
  std::vector<double> keys(values.size());
  for (std::size_t k = 0; k < keys.size(); ++k) {
    const double value = values[k] + kDitherAmplitude * random.draw_signed_uniform();
    const auto level = static_cast<Index>((value + 0x1p16) * kResolution);
    keys[k] = static_cast<double>(level) * count + static_cast<double>(k);
  }
  kernels::sort_values(keys);
  std::vector<Index> order;
  order.reserve(keys.size());
  for (const double key : keys) {
    order.push_back(static_cast<Index>(static_cast<std::uint64_t>(key) % values.size()));
  }
  return order;
}

double sum_off_diagonal_squares(const Matrix& matrix) {
  return matrix.squaredNorm() - matrix.diagonal().squaredNorm();
}

}  // namespace

double compute_rank_dependence(const Matrix& signals, ThreadPool& thread_pool) {
  const Index size = signals.rows();
  const Index count = signals.cols();
  std::array<Matrix, 3> polynomials;
  for (Matrix& values : polynomials) values.resize(size, count);
  thread_pool.parallel_for(size, 512 * signals.size(), [&](Index row, int) {
    const std::vector<Index> order =
        sort_dithered(std::span(signals.row(row).data(), count), Random(0).skip_draws(row * count));
    for (Index rank = 0; rank < count; ++rank) {
      const double x = static_cast<double>(2 * rank + 1) / static_cast<double>(count) - 1;
      polynomials[0](row, order[rank]) = std::sqrt(3.0) * x;
      polynomials[1](row, order[rank]) = std::sqrt(5.0) * (1.5 * x * x - 0.5);
      polynomials[2](row, order[rank]) = std::sqrt(7.0) * (2.5 * x * x - 1.5) * x;
    }
  });
  const auto sum_squares = [&](int first, int second) {
    return sum_off_diagonal_squares(
        compute_product_transposed(polynomials[first], polynomials[second], &thread_pool));
  };
  // Six statistics for each unordered pair. The symmetric matrices hold each of theirs twice.
  const double sum =
      (sum_squares(0, 0) + sum_squares(1, 1)) / 2 + sum_squares(0, 1) + sum_squares(0, 2);
  return sum / static_cast<double>(3 * size * (size - 1) * count);
}

}  // namespace unmix
