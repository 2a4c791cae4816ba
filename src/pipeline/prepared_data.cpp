
#include <cmath>
#include <format>

#include "pipeline/baselines.h"
#include "pipeline/prepared_data.h"
#include "pipeline/robust_correlation.h"
#include "preprocessing/findings.h"
#include "preprocessing/whiten.h"
#include "recording/filter_design.h"
#include "recording/read_block.h"
#include "recording/wrappers.h"
#include "signal/fft.h"
#include "unmix/signals.h"

namespace unmix {
namespace {

bool has_type(const Recording& recording, ChannelType type) {
  return std::ranges::count(recording.info().channels, type, &Channel::type) > 0;
}

/// A 1 Hz filter needs a mean segment length of at least 2 s.
bool needs_default_highpass(const Recording& recording, const FitPlan& plan) {
  const RecordingInfo& info = recording.info();
  const double mean_segment_length = static_cast<double>(info.n_samples) / (info.breaks.size() + 1);
  return !plan.highpass && has_type(recording, ChannelType::eeg) && info.sampling_rate >= 16 &&
         mean_segment_length >= 2 * info.sampling_rate && (plan.lowpass == 0 || plan.lowpass > 2);
}

/// The samples of a time range. `segment_times` is as `Dataset::get_segment_times` gives it.
std::vector<Range> locate_times(TimeRange times, const RecordingInfo& info,
                                std::vector<double> segment_times) {
  const double rate = info.sampling_rate;
  if (rate == 0)
    throw OptionError("a time range needs the sampling rate; give --rate, or count in samples");
  std::vector<Index> starts{0};
  if (segment_times.empty()) {
    segment_times = {0};
  } else {
    starts.insert(starts.end(), info.breaks.begin(), info.breaks.end());
  }
  const double end_time = segment_times.back() + (info.n_samples - starts.back()) / rate;
  if (!(times.begin >= 0 && times.begin < times.end && times.begin < end_time &&
        times.end > segment_times.front())) {
    throw OptionError(std::format(
        "the time range {:g}-{:g} s must have begin < end, and overlap the recording's {:g}-{:g} s",
        times.begin, times.end, segment_times.front(), end_time));
  }
  starts.push_back(info.n_samples);
  std::vector<Range> ranges;
  for (std::size_t segment = 0; segment < segment_times.size(); ++segment) {
    // The 1e-6 tolerance maps 0.1 s at 250 Hz to sample 25, although the product rounds slightly
    // higher.
    const auto locate_time = [&](double time) {
      const double offset = std::ceil((time - segment_times[segment]) * rate - 1e-6);
      return static_cast<Index>(
          std::clamp<double>(starts[segment] + offset, starts[segment], starts[segment + 1]));
    };
    const Range range{locate_time(times.begin), locate_time(times.end)};
    if (range.size() > 0) ranges.push_back(range);
  }
  return ranges;
}

void add_masked_ranges(const Recording& mask, Index n_samples, std::vector<Range>& leave_out) {
  if (mask.n_channels() != 1 || mask.n_samples() != n_samples) {
    throw InputError(std::format("{}: the mask is {} x {}, and must be one column of {} values",
                                 mask.info().source_name, mask.n_samples(), mask.n_channels(),
                                 n_samples));
  }
  const ReadBlock values(mask, {0, n_samples});
  for (Index sample = 0; sample < n_samples; ++sample) {
    const double value = values.at(0, sample);
    if (value != 0 && value != 1) {
      throw InputError(std::format("{}: {} of the mask is {}, and must be 0 or 1",
                                   mask.info().source_name, mask.describe_location(sample), value));
    }
    if (value == 1) append_range(leave_out, {sample, sample + 1});
  }
}

/// A reference channel may be stored at another rate than the channels that are fitted.
RecordingPtr resample_to_match(const RecordingInfo& fitted, const RecordingPtr& channel) {
  if (channel->n_samples() == fitted.n_samples) return channel;
  const ReadBlock stored(*channel, {0, channel->n_samples()});
  const auto values = std::make_shared<std::vector<double>>(
      resample_by_fft(std::span(stored.rows().data, channel->n_samples()), fitted.n_samples));
  RecordingInfo info = fitted;
  info.channels = channel->info().channels;
  return array_recording(values->data(),
                         ArrayLayout::planar(ValueType::float64, fitted.n_samples, 1),
                         std::move(info), values);
}

/// A fitted ECG lead would take a component of its own, which `plan.ecg` would then match with
/// that lead. An EEG electrode that serves as the reference stays.
std::vector<Index> select_fitted_channels(const Dataset& dataset, const FitPlan& plan) {
  std::vector<Index> channels = dataset.select_channels(plan.choice);
  if (plan.ecg.empty() || !plan.choice.include.empty()) return channels;
  const std::vector<Index> references = dataset.select_channels({.include = plan.ecg});
  std::vector<Index> sensors = channels;
  std::erase_if(sensors, [&](Index channel) {
    const ChannelType type = dataset.get_channels()[channel].type;
    return type == ChannelType::ecg ||
           (type != ChannelType::eeg && std::ranges::binary_search(references, channel));
  });
  return sensors.size() >= 2 ? sensors : channels;
}

}  // namespace

PreparedData::PreparedData(const Dataset& dataset, const FitPlan& plan, Preparation preparation,
                           Execution execution)
    : preparation_(std::move(preparation)), execution_(std::move(execution)) {
  const std::vector<Index> channels = select_fitted_channels(dataset, plan);
  names_ = dataset.get_channel_names(channels);
  input_format_ = dataset.get_format();
  read_options_ = dataset.get_read_options();
  recording_ = dataset.get_recording(channels);
  std::vector<Range>& leave_out = preparation_.leave_out;
  for (const TimeRange times : plan.leave_out) {
    std::ranges::copy(locate_times(times, recording_->info(), dataset.get_segment_times()),
                      std::back_inserter(leave_out));
  }
  const auto exclude_rows = [&](Finding::Kind kind, const std::vector<Range>& rows) {
    add_excluded_rows_finding(*recording_, kind, rows, findings_);
    leave_out.insert(leave_out.end(), rows.begin(), rows.end());
  };
  if (!plan.keeps_bad_intervals) {
    const std::vector<Range> bad_intervals = dataset.find_bad_intervals(channels);
    if (!bad_intervals.empty() && bad_intervals.front().size() == recording_->n_samples()) {
      throw InputError(
          std::format("{}: the file marks every sample as bad; fit them with --keep-bad",
                      recording_->info().source_name));
    }
    exclude_rows(Finding::Kind::bad_intervals, bad_intervals);
  }
  if (plan.mask) add_masked_ranges(*plan.mask, recording_->n_samples(), leave_out);
  if (preparation_.screen_glitches) {
    exclude_rows(Finding::Kind::zero_gaps, dataset.find_padding(channels, execution_));
  }
  centre_files(dataset.get_file_ranges(channels));
  apply_filters(plan);
  add_references(dataset, plan.eog, Finding::Kind::eog_components);
  add_references(dataset, plan.ecg, Finding::Kind::ecg_components);
}

/// Otherwise the baseline steps between files would be fitted as sources.
void PreparedData::centre_files(const std::vector<Range>& files) {
  if (files.size() < 2 || !preparation_.centre) return;
  ThreadPool thread_pool(execution_);
  // The shift moves the values off the grid that they were rounded to.
  if (std::ranges::count(recording_->info().channels, 0, &Channel::rounding_step) > 0) {
    Preparation unscreened = preparation_;
    unscreened.screen_glitches = false;
    record_rounding(screen_recording(*recording_, unscreened, thread_pool).rounding);
  }
  AlignedFiles aligned = align_baselines(recording_, files, preparation_.leave_out, thread_pool);
  recording_ = std::move(aligned.recording);
  scaled_file_offsets_ = std::move(aligned.scaled_offsets);
}

void PreparedData::apply_filters(const FitPlan& plan) {
  const bool is_default = needs_default_highpass(*recording_, plan);
  filters_ = {is_default ? 1 : plan.highpass.value_or(0), plan.lowpass, plan.notches};
  if (!filters_.empty()) {
    design_filters(filters_,
                   recording_->info().sampling_rate);  // Validates `filters_` before screening.
    screen_before_filtering();
    recording_ = filter_recording(recording_, filters_, preparation_.leave_out, execution_);
    notes_.push_back(
        std::format("Fitted after {}{}. The model is applied to the unfiltered data, unless you "
                    "give --filtered.",
                    describe_filters(filters_),
                    is_default ? " (EEG gets the high-pass unless you give --highpass 0)" : ""));
  }
  if (!plan.highpass && filters_.highpass == 0 && has_type(*recording_, ChannelType::eeg)) {
    notes_.push_back(std::format("EEG usually gets a 1 Hz high-pass, and this got none: {}.",
                                 recording_->info().sampling_rate == 0
                                     ? "its sampling rate is unknown; give --rate"
                                     : "its segments are too short, or its bandwidth is too low"));
  }
}

/// A filter spreads a glitch to adjacent samples, and hides the quantisation step.
void PreparedData::screen_before_filtering() {
  ThreadPool thread_pool(execution_);
  ScreeningResult screened = screen_recording(*recording_, preparation_, thread_pool);
  preparation_.leave_out = std::move(screened.excluded_rows);
  findings_.append_range(screened.findings);
  record_rounding(screened.rounding);
}

void PreparedData::record_rounding(const Vector& variances) {
  RecordingInfo info = recording_->info();
  if (std::ranges::count(info.channels, 0, &Channel::rounding_step) == 0) return;
  for (Index channel = 0; channel < variances.size(); ++channel) {
    info.channels[channel].rounding_step = std::sqrt(12 * variances[channel]);
  }
  recording_ = replace_info(recording_, std::move(info));
}

void PreparedData::add_references(const Dataset& dataset, const std::vector<std::string>& entries,
                                  Finding::Kind kind) {
  if (entries.empty()) return;
  for (const Index channel : dataset.select_channels({.include = entries})) {
    const RecordingPtr signal =
        resample_to_match(recording_->info(), dataset.get_recording({channel}));
    const std::vector<Range> saturated = find_saturated_intervals(*signal);
    std::vector<Range> excluded = preparation_.leave_out;
    excluded.insert(excluded.end(), saturated.begin(), saturated.end());
    references_.push_back(
        {kind, filter_recording(signal, filters_, excluded, execution_), saturated});
  }
}

void PreparedData::finalise_result(Result& result) const {
  result.model.channels = names_;
  result.model.filters = filters_;
  result.input_format = input_format_;
  result.read_options = read_options_;
  result.model.centred_per_file = have_distinct_baselines(scaled_file_offsets_, result.model);
  result.model.units.clear();
  for (const Channel& channel : recording_->info().channels)
    result.model.units.push_back(channel.unit);

  std::vector<Finding>& findings = result.findings;
  findings.insert(findings.begin(), findings_.begin(), findings_.end());
  std::vector<Range> unfitted = preparation_.leave_out;
  for (Finding& finding : findings) {
    if (finding.kind == Finding::Kind::looks_transposed) {
      finding.message += " --transpose swaps rows and columns.";
    }
    unfitted.insert(unfitted.end(), finding.samples.begin(), finding.samples.end());
  }
  for (const auto& [kind, signal, saturated] : references_) {
    std::vector<Range> excluded = unfitted;
    excluded.insert(excluded.end(), saturated.begin(), saturated.end());
    findings.push_back(
        suggest_components(result.model, recording_, signal, kind, excluded, execution_));
  }
  if (!has_type(*recording_, ChannelType::audio)) return;
  if (auto delays = find_delays(result.model, recording_, execution_)) findings.push_back(*delays);
}

}  // namespace unmix
