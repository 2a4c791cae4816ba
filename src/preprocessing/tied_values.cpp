#include "preprocessing/tied_values.h"

#include <algorithm>
#include <utility>

#include "kernels/sort.h"
#include "linalg/linalg.h"
#include "preprocessing/tuning.h"

namespace unmix {
namespace {

/// Whether the value at `first` of a sorted range is a limit of saturation.
bool is_saturation_limit(auto first, auto last) {
  // Counts and discrete sources have ties at every level, and a mode at the limit is a resting
  // state. Clipping collects a whole tail, so its count exceeds that of each following level.
  const Index total_count = last - first;
  const auto skip_level = [&] {
    const auto begin = std::exchange(
        first, std::find_if(first, last, [level = *first](double x) { return x != level; }));
    return static_cast<Index>(first - begin);
  };
  const Index limit_count = skip_level();
  if (limit_count < tuning::kMinSaturatedCount ||
      tuning::kMaxSaturatedDenominator * limit_count > tuning::kMaxSaturatedNumerator * total_count)
    return false;
  for (int level = 0; level < tuning::kSaturationComparedLevels; ++level) {
    if (first == last ||
        tuning::kMinSaturatedCountRatio * skip_level() + tuning::kMinSaturatedCount / 2 >
            limit_count) {
      return false;
    }
  }
  return true;
}

bool is_saturated(const auto& values) {
  if ((values.array() == values.minCoeff()).count() < tuning::kMinSaturatedCount &&
      (values.array() == values.maxCoeff()).count() < tuning::kMinSaturatedCount) {
    return false;
  }
  std::vector<double> sorted(values.begin(), values.end());
  kernels::sort_values(sorted);
  return is_saturation_limit(sorted.begin(), sorted.end()) ||
         is_saturation_limit(sorted.rbegin(), sorted.rend());
}

}  // namespace

std::vector<Index> find_saturated_channels(const ChannelStatistics& statistics,
                                           ThreadPool& thread_pool) {
  const Matrix& sample = statistics.sample;
  std::vector<char> flags(sample.rows());
  thread_pool.parallel_for(sample.rows(), 32 * sample.size(), [&](Index channel, int) {
    flags[channel] = static_cast<char>(is_saturated(sample.row(channel)));
  });
  std::vector<Index> channels;
  for (Index channel = 0; channel < sample.rows(); ++channel) {
    if (flags[channel] != 0) channels.push_back(channel);
  }
  return channels;
}

bool has_frequent_value(const ChannelStatistics& statistics) {
  const Index stride = std::max<Index>(statistics.sample.cols() / tuning::kFrequentValueSamples, 1);
  for (Index channel = 0; channel < statistics.sample.rows(); ++channel) {
    if (statistics.variances[channel] <= 0) continue;
    Vector values = get_strided_row(statistics.sample, channel, stride);
    kernels::sort_values(std::span(values.data(), values.size()));
    const Index pair_count =
        values.size() - std::max<Index>(values.size() / tuning::kFrequentValueDivisor, 1);
    if ((values.head(pair_count).array() == values.tail(pair_count).array()).any()) return true;
  }
  return false;
}

}  // namespace unmix
