// Builds the whitened copy of a recording: excludes invalid rows, whitens, and stores the result.

#include "preprocessing/whiten.h"
#include <format>
#include "backends/cuda/gpu_samples.h"
#include "backends/local/local_backend.h"
#include "linalg/linalg.h"
#include "preprocessing/findings.h"
#include "preprocessing/glitches.h"
#include "preprocessing/rounding.h"
#include "preprocessing/tied_values.h"
#include "preprocessing/whitening.h"
#include "recording/errors.h"

namespace unmix {
namespace {

void check_shape(const Recording& recording, Index included_count) {
  if (recording.n_channels() == 0) throw make_input_error(recording, "the data has no channels");
  if (included_count >= 2) return;
  const std::string exclusion_text =
      std::format(" left after excluding {}", recording.n_samples() - included_count);
  throw make_input_error(recording,
                         std::format("the data has {} sample{}{}, and a fit needs at least 2",
                                     included_count, included_count == 1 ? "" : "s",
                                     included_count < recording.n_samples() ? exclusion_text : ""));
}

void check_ranges(const Recording& recording, const std::vector<Range>& ranges) {
  for (const Range& range : ranges) {
    if (range.begin >= 0 && range.begin <= range.end && range.end <= recording.n_samples())
      continue;
    throw OptionError(std::format("leave_out: the range from {} to {} is not within the {} samples",
                                  range.begin, range.end, recording.n_samples()));
  }
}

/// A second whitening pass removes the rounding error of the first.
void refine_whitening(Whitening& whitening, const Samples& samples, ThreadPool& thread_pool) {
  const std::optional<Matrix> factor = compute_cholesky(samples.compute_covariance(thread_pool));
  if (!factor) return;
  whitening.whitening = compute_product(invert_lower_triangular(*factor, &thread_pool),
                                        whitening.whitening, &thread_pool);
  whitening.dewhitening = compute_product(whitening.dewhitening, *factor, &thread_pool);
}

std::unique_ptr<Backend> open_backend(const Recording& recording, Device device) {
  if (const auto* external = dynamic_cast<const ExternalRecording*>(&recording)) {
    return external->open_backend(device);
  }
  return std::make_unique<LocalBackend>(recording);
}

/// If an attempt finds rows to exclude, the caller retries without them.
class Screener {
 public:
  Screener(const Recording& recording, const Preparation& preparation, ThreadPool& thread_pool)
      : recording_(recording),
        preparation_(preparation),
        excluded_rows_(preparation.leave_out),
        thread_pool_(thread_pool),
        backend_(open_backend(recording, preparation_.device)),
        gpu_(preparation_.device == Device::cuda ? cuda::open_gpu() : nullptr) {
    check_ranges(recording, preparation_.leave_out);
  }

  std::optional<ScreeningResult> try_screening() {
    const std::unique_ptr<Backend> included = select_included_rows();
    const Backend& subset = *included;
    const ChannelStatistics statistics = compute_channel_statistics(
        subset, preparation_, needs_covariance(subset, preparation_) && should_screen_glitches(),
        thread_pool_);
    if (exclude_missing_rows_and_gaps(subset, statistics)) return std::nullopt;
    if (should_screen_glitches()) {
      std::vector<Finding> ignored_findings;
      const Whitening whitening =
          compute_whitening(subset, statistics, preparation_, thread_pool_, ignored_findings);
      const auto peaks =
          compute_max_squared_norms(subset, statistics.mean, whitening.whitening, thread_pool_);
      if (exclude_glitches(subset, statistics, whitening, peaks)) return std::nullopt;
    }
    add_saturation_finding(subset, find_saturated_channels(statistics, thread_pool_), findings_);
    return ScreeningResult{excluded_rows_, findings_,
                           estimate_rounding_variances(subset, statistics, thread_pool_)};
  }

  std::optional<WhitenedData> try_whitening() {
    const std::unique_ptr<Backend> included = select_included_rows();
    const Backend& subset = *included;
    const ChannelStatistics statistics = compute_channel_statistics(
        subset, preparation_, needs_covariance(subset, preparation_), thread_pool_);
    if (exclude_missing_rows_and_gaps(subset, statistics)) return std::nullopt;

    WhitenedData data;
    data.findings = findings_;
    data.breaks = subset.info().breaks;
    data.sampling_rate = subset.info().sampling_rate;
    data.whitening =
        compute_whitening(subset, statistics, preparation_, thread_pool_, data.findings);
    const auto store_whitened_copy = [&] {
      return subset.store_whitened(statistics.mean, data.whitening.whitening, preparation_,
                                   thread_pool_);
    };
    StoredSamples stored = store_whitened_copy();
    if (should_screen_glitches() &&
        exclude_glitches(subset, statistics, data.whitening, stored.max_squared_norms)) {
      return std::nullopt;
    }
    if (is_whitened() && is_ill_conditioned(data.whitening, statistics)) {
      refine_whitening(data.whitening, *stored.samples, thread_pool_);
      stored = {};  // Frees the first copy before allocating the second.
      stored = store_whitened_copy();
    }
    if (!is_whitened()) data.covariance = statistics.covariance;
    const std::vector<Index> saturated = find_saturated_channels(statistics, thread_pool_);
    add_saturation_finding(subset, saturated, data.findings);
    data.has_tied_values = !saturated.empty() || has_frequent_value(statistics);
    add_shape_findings(subset, data.whitening.whitening.rows(), data.findings);
    for (const Channel& channel : recording_.info().channels) data.channels.push_back(channel.name);
    data.samples =
        gpu_ ? cuda::make_gpu_samples(gpu_, stored.store, thread_pool_) : std::move(stored.samples);
    return data;
  }

 private:
  [[nodiscard]] bool is_whitened() const { return preparation_.basis != WhiteningBasis::none; }
  [[nodiscard]] bool should_screen_glitches() const {
    return preparation_.screen_glitches && is_whitened() && !has_checked_glitches_;
  }

  [[nodiscard]] std::unique_ptr<Backend> select_included_rows() const {
    auto included =
        backend_->select_rows(complement_ranges(excluded_rows_, recording_.n_samples()));
    check_shape(recording_, included->n_samples());
    return included;
  }

  /// These return whether they excluded any rows. Gaps and glitches are searched for only once.
  bool exclude_missing_rows_and_gaps(const SampleSubset& subset,
                                     const ChannelStatistics& statistics) {
    return exclude_rows(subset, Finding::Kind::missing_values, statistics.missing) ||
           (!std::exchange(has_checked_gaps_, true) &&
            exclude_rows(subset, Finding::Kind::zero_gaps, statistics.zero_gaps));
  }

  bool exclude_glitches(const Backend& subset, const ChannelStatistics& statistics,
                        const Whitening& whitening, const std::vector<double>& peaks) {
    has_checked_glitches_ = true;
    return exclude_rows(subset, Finding::Kind::glitches,
                        find_glitches(subset, statistics, whitening, peaks, thread_pool_));
  }

  bool exclude_rows(const SampleSubset& subset, Finding::Kind kind,
                    const std::vector<Range>& subset_ranges) {
    const std::vector<Range> rows = subset.map_to_source(subset_ranges);
    add_excluded_rows_finding(recording_, kind, rows, findings_);
    excluded_rows_.append_range(rows);
    return !rows.empty();
  }

  const Recording& recording_;
  const Preparation& preparation_;
  std::vector<Range> excluded_rows_;
  ThreadPool& thread_pool_;
  std::unique_ptr<Backend> backend_;
  std::shared_ptr<cuda::Gpu> gpu_;
  std::vector<Finding> findings_;
  bool has_checked_gaps_ = false;
  bool has_checked_glitches_ = false;
};

}  // namespace

ScreeningResult screen_recording(const Recording& recording, const Preparation& preparation,
                                 ThreadPool& thread_pool) {
  Screener screener(recording, preparation, thread_pool);
  for (;;) {
    if (std::optional<ScreeningResult> screened = screener.try_screening()) return *screened;
  }
}

WhitenedData whiten(const Recording& recording, const Preparation& preparation,
                    ThreadPool& thread_pool) {
  Screener screener(recording, preparation, thread_pool);
  for (;;) {
    if (std::optional<WhitenedData> data = screener.try_whitening()) return std::move(*data);
  }
}

}  // namespace unmix
