#include "pipeline/robust_correlation.h"

#include <algorithm>
#include <cmath>

#include "core/thread_pool.h"
#include "pipeline/quantile.h"
#include "recording/read_block.h"
#include "recording/sample_subset.h"

namespace unmix {
namespace {

constexpr double kWindowSeconds = 2;
/// Without a sampling rate, or if the recording is short.
constexpr Index kMinWindowCount = 16;
constexpr Index kMinWindowLength = 16;
/// Up to this many windows, or this fraction if that is more, may be outliers. Both edges of one
/// step can each ring in two windows.
constexpr double kOutlierWindowCount = 4;
constexpr double kOutlierWindowFraction = 0.05;
/// An outlier has this multiple of the next largest energy. In EEGLAB's sample recording, the
/// largest of six blinks has four times the energy of the fifth.
constexpr double kOutlierEnergyRatio = 8;

/// Longer than the clipped peak of a blink.
constexpr double kMinSaturationSeconds = 0.25;
constexpr Index kMinSaturationLength = 16;
constexpr double kMaxSaturatedFraction = 0.25;

/// Channels x windows, about each window's own mean.
struct WindowMoments {
  Matrix energies;
  /// With the last channel.
  Matrix products;
};

WindowMoments compute_window_moments(const Recording& recording, Index window_length,
                                     ThreadPool& thread_pool) {
  const Index channel_count = recording.n_channels();
  const Chunks windows(recording.n_samples(), window_length);
  WindowMoments moments{Matrix::Zero(channel_count, windows.size()),
                        Matrix::Zero(channel_count, windows.size())};
  thread_pool.run_tasks(windows.size(), [&](Index window, int /*worker*/) {
    Matrix values(channel_count, windows[window].size());
    recording.read(windows[window].begin, view_rows(values));
    if (!values.allFinite()) {
      std::vector<Index> finite_rows;
      for (Index row = 0; row < values.cols(); ++row) {
        if (values.col(row).allFinite()) finite_rows.push_back(row);
      }
      if (finite_rows.empty()) return;
      values = Matrix(values(Eigen::indexing::all, finite_rows));
    }
    for (Index channel = channel_count - 1; channel >= 0; --channel) {
      values.row(channel).array() -= values.row(channel).mean();
      moments.energies(channel, window) = values.row(channel).squaredNorm();
      moments.products(channel, window) = values.row(channel).dot(values.row(channel_count - 1));
    }
  });
  return moments;
}

/// 0 for each window of outlying energy, and 1 for the others.
Eigen::ArrayXd compute_inlier_weights(const Eigen::ArrayXd& energies) {
  const double outlier_fraction = std::clamp(
      kOutlierWindowCount / static_cast<double>(energies.size()), kOutlierWindowFraction, 0.25);
  std::vector<double> values(energies.begin(), energies.end());
  return (energies <= kOutlierEnergyRatio * select_quantile(values, 1 - outlier_fraction))
      .cast<double>();
}

}  // namespace

ReferenceCorrelations correlate_with_last_channel(const Recording& recording,
                                                  const std::vector<Range>& excluded,
                                                  const Execution& execution) {
  const Index channel_count = recording.n_channels();
  const SampleSubset subset(recording, complement_ranges(excluded, recording.n_samples()));
  ReferenceCorrelations correlations{Vector::Zero(channel_count), Vector::Zero(channel_count)};
  if (subset.n_samples() == 0) return correlations;
  auto window_length = static_cast<double>(divide_up(subset.n_samples(), kMinWindowCount));
  if (const double rate = recording.info().sampling_rate; rate > 0) {
    window_length = std::min(window_length, kWindowSeconds * rate);
  }
  ThreadPool thread_pool(execution);
  const WindowMoments moments = compute_window_moments(
      subset, std::max(kMinWindowLength, static_cast<Index>(window_length)), thread_pool);

  const Eigen::ArrayXd last_energies = moments.energies.row(channel_count - 1);
  const Eigen::ArrayXd last_weights = compute_inlier_weights(last_energies);
  for (Index channel = 0; channel < channel_count; ++channel) {
    const Eigen::ArrayXd energies = moments.energies.row(channel);
    const Eigen::ArrayXd products = moments.products.row(channel);
    const auto correlate_windows = [&](const Eigen::ArrayXd& weights) {
      const double norms = std::sqrt((weights * energies).sum() * (weights * last_energies).sum());
      return norms > 0 ? (weights * products).sum() / norms : 0;
    };
    correlations.all_windows[channel] = correlate_windows(Eigen::ArrayXd::Ones(energies.size()));
    correlations.inlier_windows[channel] =
        correlate_windows(last_weights * compute_inlier_weights(energies));
  }
  return correlations;
}

std::vector<Range> find_saturated_intervals(const Recording& channel) {
  const Index sample_count = channel.n_samples();
  const double min_length =
      std::max<double>(kMinSaturationLength, kMinSaturationSeconds * channel.info().sampling_rate);
  const ReadBlock values(channel, {0, sample_count});
  std::vector<Range> intervals;
  for (Index begin = 0, end = 1; begin < sample_count; begin = end++) {
    while (end < sample_count && values.at(0, end) == values.at(0, begin)) ++end;
    if (static_cast<double>(end - begin) >= min_length) intervals.push_back({begin, end});
  }
  const double fraction =
      static_cast<double>(sum_range_sizes(intervals)) / static_cast<double>(sample_count);
  return fraction > kMaxSaturatedFraction ? std::vector<Range>{} : intervals;
}

}  // namespace unmix
