#include "report/fit/component_statistics.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <mutex>

#include "core/buffer.h"
#include "core/thread_pool.h"
#include "measures/signals.h"
#include "recording/sample_subset.h"

namespace unmix::report {
namespace {

/// About one segment per pixel of a trace plot.
constexpr Index kSegmentCount = 480;

/// More samples do not improve the histograms, and with many sources they make the pairwise
/// measures too slow.
constexpr Index kMaxSamples = Index{1} << 16;
constexpr Index kMaxSampledValues = Index{1} << 22;

constexpr Index kMaxBlockValues = Index{1} << 21;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

class MaskedRecording : public Recording {
 public:
  MaskedRecording(RecordingPtr inner, std::vector<Range> gaps)
      : Recording(inner->info()), inner_(std::move(inner)), gaps_(merge_ranges(std::move(gaps))) {}

  void read(Index first, Rows<double> out) const override {
    inner_->read(first, out);
    for (auto gap = std::ranges::upper_bound(gaps_, first, {}, &Range::end);
         gap != gaps_.end() && gap->begin < first + out.n_columns; ++gap) {
      const Index begin = std::max<Index>(gap->begin - first, 0);
      const Index end = std::min(gap->end - first, out.n_columns);
      for (Index row = 0; row < out.n_rows; ++row) {
        std::fill(out.row(row) + begin, out.row(row) + end, std::nan(""));
      }
    }
  }

 private:
  RecordingPtr inner_;
  std::vector<Range> gaps_;
};

/// Thread-safe. The result does not depend on the order in which blocks are added.
class StatisticsAccumulator {
 public:
  StatisticsAccumulator(const Recording& sources, Index window_length)
      : n_samples_(sources.n_samples()),
        window_length_(window_length),
        peak_magnitudes_(sources.n_channels(), -1) {
    const Index n_sources = sources.n_channels();
    statistics_.minima =
        Matrix::Constant(n_sources, std::min(kSegmentCount, n_samples_), kInfinity);
    statistics_.maxima = -statistics_.minima;
    statistics_.peaks.resize(n_sources);
    statistics_.sample.resize(n_sources,
                              std::min({n_samples_, kMaxSamples, kMaxSampledValues / n_sources}));
    for (Index index = 0; index < statistics_.sample.cols(); ++index) {
      sample_indices_.push_back(get_stratified_index(index, statistics_.sample.cols(), n_samples_));
    }
  }

  void add_block(Index first, const Matrix& block) {
    const Index begin = std::ranges::lower_bound(sample_indices_, first) - sample_indices_.begin();
    const Index end =
        std::ranges::lower_bound(sample_indices_, first + block.cols()) - sample_indices_.begin();
    for (Index source = 0; source < block.rows(); ++source) {
      for (Index index = begin; index < end; ++index) {
        statistics_.sample(source, index) = block(source, sample_indices_[index] - first);
      }
      add_extremes(source, first, get_signal(block, source));
    }
  }

  ComponentStatistics finalize_statistics() {
    // A sample that is non-finite in the recording is non-finite in every source, so check row 0
    // only.
    std::vector<Index> finite;
    for (Index index = 0; index < statistics_.sample.cols(); ++index) {
      if (std::isfinite(statistics_.sample(0, index))) finite.push_back(index);
    }
    if (std::ssize(finite) < statistics_.sample.cols()) {
      statistics_.sample = statistics_.sample(Eigen::indexing::all, finite).eval();
    }
    return std::move(statistics_);
  }

 private:
  void add_extremes(Index source, Index first, std::span<const double> values) {
    const Index n_segments = statistics_.minima.cols();
    const Index count = std::ssize(values);
    double peak = -1;
    for (Index begin = 0, end = 0; begin < count; begin = end) {
      const Index segment = (first + begin) * n_segments / n_samples_;
      end = std::min(divide_up((segment + 1) * n_samples_, n_segments) - first, count);
      const auto [low, high] = compute_finite_range(values.subspan(begin, end - begin));
      peak = std::max({peak, -low, high});
      const std::scoped_lock lock(mutex_);
      statistics_.minima(source, segment) = std::min(statistics_.minima(source, segment), low);
      statistics_.maxima(source, segment) = std::max(statistics_.maxima(source, segment), high);
    }
    if (peak >= 0) update_peak(source, first, values, peak);
  }

  static std::pair<double, double> compute_finite_range(std::span<const double> values) {
    const Eigen::Map<const Eigen::ArrayXd> array(values.data(), std::ssize(values));
    if (std::isfinite(array.sum())) return {array.minCoeff(), array.maxCoeff()};
    return {array.isFinite().select(array, kInfinity).minCoeff(),
            array.isFinite().select(array, -kInfinity).maxCoeff()};
  }

  void update_peak(Index source, Index first, std::span<const double> values, double peak) {
    const std::scoped_lock lock(mutex_);
    PeakWindow& window = statistics_.peaks[source];
    if (std::pair(peak, -first) <= std::pair(peak_magnitudes_[source], -window.first)) return;
    const auto peak_iterator =
        std::ranges::find(values, peak, [](double value) { return std::abs(value); });
    const Index length = std::min(window_length_, std::ssize(values));
    const Index start = std::clamp<Index>(peak_iterator - values.begin() - length / 2, 0,
                                          std::ssize(values) - length);
    window = {first + start, {values.begin() + start, values.begin() + start + length}};
    peak_magnitudes_[source] = peak;
  }

  Index n_samples_;
  Index window_length_;
  std::vector<Index> sample_indices_;
  std::mutex mutex_;
  std::vector<double> peak_magnitudes_;
  ComponentStatistics statistics_;
};

}  // namespace

RecordingPtr mask_ranges(RecordingPtr sources, std::vector<Range> gaps) {
  return std::make_shared<MaskedRecording>(std::move(sources), std::move(gaps));
}

ComponentStatistics compute_component_statistics(const Recording& sources, Index window_length,
                                                 ThreadPool& thread_pool) {
  // Blocks have equal length, so that the last one can also contain `window_length` samples. Each
  // thread buffers one block, so the length decreases with the source count.
  const Index n_samples = sources.n_samples();
  const Index target_length = std::min<Index>(8192, kMaxBlockValues / sources.n_channels());
  const Index n_blocks = std::max<Index>(1, n_samples / std::max(target_length, window_length));
  StatisticsAccumulator accumulator(sources, window_length);
  std::vector<Matrix> blocks(thread_pool.size());
  thread_pool.run_tasks(n_blocks, [&](Index task, int worker) {
    const Index first = task * n_samples / n_blocks;
    blocks[worker].resize(sources.n_channels(), (task + 1) * n_samples / n_blocks - first);
    sources.read(first, view_rows(blocks[worker]));
    accumulator.add_block(first, blocks[worker]);
  });
  return accumulator.finalize_statistics();
}

}  // namespace unmix::report
