#include "report/fit/spectrum.h"

#include <algorithm>
#include <bit>
#include <complex>
#include <numbers>
#include <utility>

#include "core/buffer.h"
#include "core/thread_pool.h"
#include "measures/signals.h"
#include "signal/fft.h"

namespace unmix::report {
namespace {

constexpr Index kMaxSegments = 128;
constexpr Index kSegmentsPerTask = 16;
constexpr Index kMinSegmentLength = 8;

std::vector<Range> split_at_breaks(const RecordingInfo& info) {
  std::vector<Range> runs;
  Index begin = 0;
  for (const Index end : info.breaks) runs.push_back({std::exchange(begin, end), end});
  runs.push_back({begin, info.n_samples});
  return runs;
}

/// Returns 2 s of samples, clamped to [256, 2048] and rounded up to a power of 2. The length is
/// reduced to fit the longest run and a quarter of the recording.
Index select_segment_length(const RecordingInfo& info, const std::vector<Range>& runs) {
  const auto target_length =
      static_cast<std::size_t>(std::clamp(2 * info.sampling_rate, 256.0, 2048.0));
  const Index max_length =
      std::min(std::ranges::max(runs, {}, &Range::size).size(), info.n_samples / 4);
  return static_cast<Index>(
      std::min(std::bit_ceil(target_length), std::bit_floor(static_cast<std::size_t>(max_length))));
}

/// Samples up to `kMaxSegments` start indices from the segments of `length` with 50% overlap.
std::vector<Index> select_segment_starts(const std::vector<Range>& runs, Index length) {
  const auto count_segments = [&](const Range& run) {
    return std::max<Index>(0, run.size() / (length / 2) - 1);
  };
  Index n_candidates = 0;
  for (const Range& run : runs) n_candidates += count_segments(run);
  std::vector<Index> starts(std::min(n_candidates, kMaxSegments));
  auto run = runs.begin();
  for (Index index = 0, n_before = 0; index < std::ssize(starts); ++index) {
    const Index segment = get_stratified_index(index, std::ssize(starts), n_candidates);
    while (segment >= n_before + count_segments(*run)) n_before += count_segments(*run++);
    starts[index] = run->begin + (segment - n_before) * (length / 2);
  }
  return starts;
}

struct PowerSum {
  Matrix power;
  Index n_segments = 0;
};

PowerSum sum_periodograms(const Recording& recording, std::span<const Index> starts,
                          const Vector& window) {
  const Index length = window.size();
  PowerSum sum{Matrix::Zero(recording.n_channels(), length / 2)};
  RealFft fft;
  Matrix segment(recording.n_channels(), length);
  for (const Index start : starts) {
    recording.read(start, view_rows(segment));
    if (!std::isfinite(segment.sum())) continue;
    ++sum.n_segments;
    for (Index channel = 0; channel < segment.rows(); ++channel) {
      auto values = segment.row(channel).array();
      values = (values - values.mean()) * window.transpose().array();
      const RealFft::Spectrum bins = fft.compute_spectrum(get_signal(segment, channel));
      for (Index bin = 1; bin <= length / 2; ++bin) sum.power(channel, bin - 1) += norm(bins[bin]);
    }
  }
  return sum;
}

}  // namespace

Spectra compute_spectra(const Recording& recording, ThreadPool& thread_pool) {
  const std::vector<Range> runs = split_at_breaks(recording.info());
  const Index length = select_segment_length(recording.info(), runs);
  if (length < kMinSegmentLength) return {};
  const std::vector<Index> starts = select_segment_starts(runs, length);
  Vector hann(length);
  for (Index i = 0; i < length; ++i) hann[i] = 1 - std::cos(2 * std::numbers::pi * i / length);

  std::vector<PowerSum> sums(divide_up(std::ssize(starts), kSegmentsPerTask));
  thread_pool.run_tasks(std::ssize(sums), [&](Index task, int) {
    const auto remaining = std::span(starts).subspan(task * kSegmentsPerTask);
    sums[task] = sum_periodograms(
        recording, remaining.first(std::min(std::ssize(remaining), kSegmentsPerTask)), hann);
  });
  PowerSum total{Matrix::Zero(recording.n_channels(), length / 2)};
  for (const PowerSum& sum : sums) {
    total.power += sum.power;
    total.n_segments += sum.n_segments;
  }
  if (total.n_segments == 0) return {};

  const double rate = recording.info().sampling_rate > 0 ? recording.info().sampling_rate : 1;
  Spectra spectra{.power = total.power * (2 / (rate * hann.squaredNorm() * total.n_segments))};
  for (Index bin = 1; bin <= length / 2; ++bin) spectra.frequencies.push_back(rate * bin / length);
  return spectra;
}

}  // namespace unmix::report
