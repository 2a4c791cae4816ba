// Applies a fit to data whose baseline may differ from the model's mean.
#include <cmath>

#include "pipeline/baselines.h"
#include "recording/tiles.h"
#include "unmix/workflow.h"

namespace unmix {
namespace {

/// The shifts from the baseline of each file to the model's mean.
std::vector<BaselineShift> compute_shifts(const Result& result, const ModelInput& input,
                                          const Execution& execution) {
  const Recording& recording = *input.recording;
  const bool was_highpassed = result.model.filters.highpass > 0;
  // The model reports a wrong channel count.
  if (recording.n_channels() != result.model.n_channels()) return {};
  if (was_highpassed && input.is_filtered) return {};
  ThreadPool thread_pool(execution);
  std::vector<BaselineShift> shifts;
  for (const Range file :
       input.files.empty() ? std::vector<Range>{{0, recording.n_samples()}} : input.files) {
    // After a high-pass the model's mean is zero, which is worse than any estimate.
    if (file.size() < kMinBaselineSamples && !was_highpassed) continue;
    if (const auto baseline =
            compute_baseline(recording, {file}, kApplyOutlierRadius, thread_pool)) {
      shifts.push_back({file, *baseline, result.model.mean});
    }
  }
  return shifts;
}

class IncompleteRowCopier final : public Recording {
 public:
  IncompleteRowCopier(RecordingPtr cleaned, RecordingPtr original,
                      std::function<void(Index)> on_copy)
      : Recording(cleaned->info()),
        cleaned_(std::move(cleaned)),
        original_(std::move(original)),
        on_copy_(std::move(on_copy)) {}

  void read(Index first, Rows<double> out) const override { read_rows(first, out); }
  void read_floats(Index first, Rows<float> out) const override { read_rows(first, out); }

  [[nodiscard]] Index get_cost_per_sample() const override {
    return cleaned_->get_cost_per_sample();
  }
  [[nodiscard]] std::string describe_location(Index sample) const override {
    return original_->describe_location(sample);
  }

 private:
  template <class T>
  void read_rows(Index first, Rows<T> out) const {
    read_recording_tile(*cleaned_, first, out);
    // One missing value makes every channel of its row non-finite, so the first channel suffices.
    for (Index column = 0; column < out.n_columns; ++column) {
      if (std::isfinite(out.data[column])) continue;
      read_recording_tile(*original_, first + column, out.slice_columns(column, 1));
      if (on_copy_) on_copy_(first + column);
    }
  }

  RecordingPtr cleaned_;
  RecordingPtr original_;
  std::function<void(Index)> on_copy_;
};

}  // namespace

RecordingPtr centre_model_input(const Result& result, const ModelInput& input,
                                const Execution& execution) {
  if (!result.model.centred_per_file) return input.recording;
  return shift_baselines(input.recording, compute_shifts(result, input, execution));
}

RecordingPtr remove_components(const Result& result, const ModelInput& input,
                               const std::vector<Index>& components, const Execution& execution) {
  if (components.empty() || !ignores_baseline(result)) {
    return remove(result.model, input.recording, components);
  }
  std::vector<BaselineShift> shifts = compute_shifts(result, input, execution);
  const RecordingPtr cleaned =
      remove(result.model, shift_baselines(input.recording, shifts), components);
  for (BaselineShift& shift : shifts) shift.from.swap(shift.to);
  return shift_baselines(cleaned, std::move(shifts));
}

RecordingPtr copy_incomplete_rows(RecordingPtr cleaned, RecordingPtr original,
                                  std::function<void(Index row)> on_copy) {
  if (cleaned == original) return original;
  return std::make_shared<IncompleteRowCopier>(std::move(cleaned), std::move(original),
                                               std::move(on_copy));
}

}  // namespace unmix
