#include <cmath>
#include <numbers>
#include <numeric>
#include <span>

#include "io/file_fixture.h"
#include "unmix/signals.h"

namespace unmix {
namespace {

using testing::DoubleNear;
using testing::Each;
using testing::Pointwise;

constexpr double kRate = 250;

std::vector<double> make_sine(double frequency, Index length) {
  std::vector<double> values(length);
  for (Index index = 0; index < length; ++index) {
    values[index] = std::sin(2 * std::numbers::pi * frequency * index / kRate);
  }
  return values;
}

Values filter_values(const Values& values, const Filters& filters, std::vector<Index> breaks = {}) {
  return read_all_values(*filter_recording(
      make_test_recording(values, {.sampling_rate = kRate, .breaks = std::move(breaks)}), filters));
}

TEST(Filter, HasZeroPhasePassbandAndAttenuatesStopband) {
  // Longer than one chunk, so the comparison covers chunk boundaries.
  constexpr Index kLength = 30'000;
  const std::vector<std::pair<double, double>> gains = {{0.1, 0}, {1, 0.5},  {10, 1},
                                                        {50, 0},  {80, 0.5}, {120, 0}};
  Values sines;
  for (const auto& [frequency, gain] : gains) sines.push_back(make_sine(frequency, kLength));
  const Values result = filter_values(sines, {.highpass = 1, .lowpass = 80, .notches = {50}});
  for (std::size_t channel = 0; channel < gains.size(); ++channel) {
    double max_error = 0;
    for (Index index = 2000; index < kLength - 2000; ++index) {
      const double expected = gains[channel].second * sines[channel][index];
      max_error = std::max(max_error, std::abs(result[channel][index] - expected));
    }
    EXPECT_LT(max_error, 1e-3) << gains[channel].first << " Hz";
  }
}

TEST(Filter, RemovesLinearDriftIncludingBoundaries) {
  std::vector<double> drift(5000);
  std::iota(drift.begin(), drift.end(), 1000);
  EXPECT_THAT(filter_values({drift}, {.highpass = 1})[0], Each(DoubleNear(0, 1e-3)));
}

TEST(Filter, DoesNotFilterAcrossBreaks) {
  std::vector<double> steps(1000, 5000);
  steps.resize(2000, -3000);
  EXPECT_THAT(filter_values({steps}, {.highpass = 1}, {1000})[0], Each(0));
  EXPECT_EQ(filter_values({steps}, {.lowpass = 20}, {1000})[0], steps);
}

TEST(Filter, DoesNotPropagateMissingValues) {
  Values values = {std::vector<double>(500, 2), std::vector<double>(500, 3)};
  values[0][100] = NAN;
  Values result = filter_values(values, {.lowpass = 20});
  EXPECT_TRUE(std::isnan(std::exchange(result[0][100], 2)));
  EXPECT_THAT(result[0], Each(2));
  EXPECT_THAT(result[1], Each(3));
}

TEST(Filter, RecomputedChunksAreIdentical) {
  // Too many channels to be cached entirely. One channel is also filtered separately as the
  // reference.
  const RecordingPtr single_channel =
      make_test_recording({make_sine(3, 26'000)}, {.sampling_rate = kRate});
  const RecordingPtr multichannel =
      filter_recording(concatenate_channels(std::vector(250, single_channel)), {.highpass = 2});
  const std::vector<double> expected =
      read_all_values(*filter_recording(single_channel, {.highpass = 2}))[0];
  for (const Range samples : {Range{25'000, 26'000}, Range{0, 700}}) {
    EXPECT_THAT(
        read_all_values(*slice_recording(multichannel, samples)).back(),
        Pointwise(DoubleNear(0), std::span(expected).subspan(samples.begin, samples.size())));
  }
}

TEST(Filter, RejectsFrequenciesInvalidForSamplingRate) {
  EXPECT_THROW(filter_values({{1, 2}}, {.lowpass = 125}), OptionError);
  EXPECT_THROW(filter_values({{1, 2}}, {.highpass = 30, .lowpass = 20}), OptionError);
  EXPECT_THROW(filter_recording(make_test_recording({{1, 2}}), {.highpass = 1}), OptionError);
}

}  // namespace
}  // namespace unmix
