#include "preprocessing/rounding.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/sort.h"
#include "preprocessing/tuning.h"

namespace unmix {
namespace {

/// The spacing of the lattice that sorted, distinct values lie on, or 0.
double estimate_lattice_step(const std::vector<double>& levels) {
  std::vector<double> gaps(levels.size() - 1);
  for (std::size_t k = 0; k < gaps.size(); ++k) gaps[k] = levels[k + 1] - levels[k];
  double step = std::ranges::min(gaps);
  // Each round refines `step` on longer gaps, whose multiples the previous round determines.
  for (const double max_multiple :
       {tuning::kFirstLatticeRoundMultiple, tuning::kSecondLatticeRoundMultiple}) {
    double length = 0;
    double n_steps = 0;
    for (const double gap : gaps) {
      if (gap >= max_multiple * step) continue;
      length += gap;
      n_steps += std::round(gap / step);
    }
    step = length / n_steps;
  }
  std::size_t off_lattice_count = 0;
  for (const double gap : gaps) {
    const double multiple = gap / step;
    off_lattice_count += static_cast<std::size_t>(multiple > tuning::kMaxLatticeMultiple ||
                                                  std::abs(multiple - std::round(multiple)) >
                                                      tuning::kLatticeTolerance);
    if (off_lattice_count * tuning::kOffLatticeDivisor > gaps.size()) return 0;
  }
  return step;
}

/// The largest power of ten, up to `step`, that `value` is a multiple of; 0 if `precision` is too
/// coarse to decide.
double find_decimal_step(double value, double step, double precision) {
  for (; step > tuning::kMinDecimalStep * precision * std::abs(value); step /= 10) {
    const double multiple = value / step;
    if (std::abs(multiple - std::rint(multiple)) <=
        tuning::kDecimalStepTolerance * precision * std::abs(multiple))
      return step;
  }
  return 0;
}

double compute_decade(double value) {
  return std::pow(10, std::floor(std::log10(std::abs(value))));
}

/// The mean squared step, if `levels` are rounded to a number of decimals or significant digits.
double estimate_squared_decimal_step(const std::vector<double>& levels, double precision) {
  double absolute_step = compute_decade(std::max(-levels.front(), levels.back()));
  double relative_step = 1;  // Relative to the value's decade.
  double decade = 0;
  double squared_decades = 0;
  for (const double value : levels) {
    if (value == 0) continue;
    if (std::abs(value) < decade || std::abs(value) >= 10 * decade) decade = compute_decade(value);
    absolute_step = find_decimal_step(value, absolute_step, precision);
    relative_step = find_decimal_step(value / decade, relative_step, precision);
    if (absolute_step == 0 && relative_step == 0) return 0;
    squared_decades += decade * decade;
  }
  const auto is_coarser = [&](double value) {
    return value != 0 && relative_step * compute_decade(value) > 2 * absolute_step;
  };
  if (std::ranges::count_if(levels, is_coarser) < tuning::kMinCoarserLevels)
    return absolute_step * absolute_step;
  return std::max(absolute_step * absolute_step, relative_step * relative_step * squared_decades /
                                                     static_cast<double>(levels.size()));
}

double estimate_rounding_variance(std::vector<double> values, double stated_step,
                                  double mean_square) {
  const bool fits_float = std::ranges::all_of(values, [](double value) {
    return std::abs(value) <= std::numeric_limits<float>::max() &&
           static_cast<float>(value) == value;
  });
  const double precision = fits_float ? std::numeric_limits<float>::epsilon()
                                      : 2 * std::numeric_limits<double>::epsilon();
  double squared_step = stated_step * stated_step;
  if (stated_step == 0) {
    kernels::sort_values(values);
    values.erase(std::unique(values.begin(), values.end()), values.end());
    if (values.size() >= tuning::kMinRoundingLevels) {
      squared_step = std::max(std::pow(estimate_lattice_step(values), 2),
                              estimate_squared_decimal_step(values, precision));
    }
  }
  return std::max(squared_step, precision * precision * mean_square / 2) / 12;
}

}  // namespace

Vector estimate_rounding_variances(const Recording& recording, const ChannelStatistics& statistics,
                                   ThreadPool& thread_pool) {
  // A few hundred values reveal a 16-bit lattice. Longer recordings probe more, to detect finer
  // ones.
  const Index count =
      std::min(statistics.sample.cols(),
               std::clamp<Index>(statistics.n_samples / tuning::kRoundingProbeDivisor,
                                 tuning::kMinRoundingProbes, tuning::kMaxRoundingProbes));
  const Index stride = statistics.sample.cols() / count;
  Vector variances(recording.n_channels());
  thread_pool.parallel_for(
      variances.size(), 512 * count * variances.size(), [&](Index channel, int) {
        std::vector<double> values(count);
        for (Index k = 0; k < count; ++k) values[k] = statistics.sample(channel, k * stride);
        const double mean_square =
            statistics.variances[channel] + std::pow(statistics.mean[channel], 2);
        variances[channel] = estimate_rounding_variance(
            std::move(values), recording.info().channels[channel].rounding_step, mean_square);
      });
  return variances;
}

}  // namespace unmix
