#include "measures/spacing_entropy.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <vector>

#include "kernels/sort.h"
#include "unmix/types.h"

namespace unmix {
namespace {

constexpr double kMinusInfinity = -std::numeric_limits<double>::infinity();

/// With fewer distinct values than this, ties are not attributed to quantisation.
constexpr Index kMinQuantisationLevels = 16;

/// The sum of log(upper - lower + offset). It adds exponents and multiplies mantissas, so that one
/// logarithm serves hundreds of values, and the loop vectorises.
template <class T>
double sum_log_differences(const T* upper, const T* lower, Index count, double offset) {
  constexpr Index kLanes = 8;
  constexpr Index kBlock = 512 * kLanes;  // 512 mantissas below 2 can't overflow.
  constexpr int kMantissaBits = 52;
  constexpr std::uint64_t kMantissa = (std::uint64_t{1} << kMantissaBits) - 1;
  constexpr auto kOne = std::bit_cast<std::uint64_t>(1.0);
  const auto compute_difference = [&](Index i) {
    return double{upper[i]} - double{lower[i]} + offset;
  };

  double sum = 0;
  const Index n_aligned = count - count % kLanes;
  for (Index first = 0; first < n_aligned; first += kBlock) {
    const Index last = std::min(first + kBlock, n_aligned);
    std::array<double, kLanes> products{};
    products.fill(1);
    std::uint64_t exponents = 0;
    std::uint64_t zeros = 0;  // Its top bit is set by an exponent field of zero.
    for (Index i = first; i < last; i += kLanes) {
      for (Index lane = 0; lane < kLanes; ++lane) {
        const auto bits = std::bit_cast<std::uint64_t>(compute_difference(i + lane));
        exponents += bits >> kMantissaBits;
        zeros |= (bits >> kMantissaBits) - 1;
        products[lane] *= std::bit_cast<double>((bits & kMantissa) | kOne);
      }
    }
    if (zeros >> 63 != 0) return kMinusInfinity;
    const auto bias = static_cast<Index>(kOne >> kMantissaBits) * (last - first);
    sum += static_cast<double>(static_cast<Index>(exponents) - bias) * std::numbers::ln2;
    for (const double product : products) sum += std::log(product);
  }
  for (Index i = n_aligned; i < count; ++i) sum += std::log(compute_difference(i));
  return sum;
}

template <class T>
double estimate_sorted_entropy(std::span<const T> sorted, double offset) {
  const Index count = std::ssize(sorted);
  const Index window =
      std::max<Index>(1, static_cast<Index>(std::sqrt(static_cast<double>(count)) / 2));
  double sum =
      sum_log_differences(sorted.data() + 2 * window, sorted.data(), count - 2 * window, offset);
  for (Index i = 0; i < window; ++i) {
    sum += std::log(double{sorted[i + window]} - double{sorted.front()} + offset);
    sum += std::log(double{sorted.back()} - double{sorted[count - 1 - i - window]} + offset);
  }
  return sum / static_cast<double>(count) +
         std::log(static_cast<double>(count) / static_cast<double>(2 * window));
}

/// Distributes each run of equal values uniformly over its quantisation interval.
template <class T>
double estimate_dequantised_entropy(std::span<const T> sorted) {
  const Index count = std::ssize(sorted);
  std::vector<double> spread(count);
  Index n_levels = 0;
  for (Index first = 0, last = 0; first < count; first = last, ++n_levels) {
    for (last = first + 1; last < count && sorted[last] == sorted[first];) ++last;
    const double level = sorted[first];
    double step = first > 0 ? level - sorted[first - 1] : -kMinusInfinity;
    if (last < count) step = std::min(step, sorted[last] - level);
    for (Index i = first; i < last; ++i) {
      const double fraction =
          (static_cast<double>(i - first) + 0.5) / static_cast<double>(last - first);
      spread[i] = level + step * (fraction - 0.5);
    }
  }
  if (n_levels < kMinQuantisationLevels) return kMinusInfinity;
  kernels::sort_values(spread);  // Rounding can swap neighbours whose step is a few bits.
  return estimate_sorted_entropy<double>(spread, 0);
}

template <class T>
double sort_and_estimate_entropy(std::span<T> values, double min_spacing) {
  kernels::sort_values(values);
  const double estimate = estimate_sorted_entropy<T>(values, min_spacing);
  return estimate > kMinusInfinity ? estimate : estimate_dequantised_entropy<T>(values);
}

}  // namespace

double estimate_spacing_entropy(std::span<double> values, double min_spacing) {
  return sort_and_estimate_entropy(values, min_spacing);
}

double estimate_spacing_entropy(std::span<float> values, double min_spacing) {
  return sort_and_estimate_entropy(values, min_spacing);
}

}  // namespace unmix
