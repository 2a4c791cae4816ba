
#include <cmath>
#include <format>

#include "core/string_utils.h"
#include "pipeline/robust_correlation.h"
#include "recording/wrappers.h"
#include "unmix/signals.h"
#include "unmix/workflow.h"

namespace unmix {
namespace {

constexpr double kMinCorrelation = 0.4;
/// A component that holds less of every other channel's variance belongs to the reference alone.
constexpr double kMinSharedVarianceFraction = 0.01;

/// The band of blinks or of QRS complexes, as in MNE, as far as `sampling_rate` allows.
Filters select_reference_band(Finding::Kind kind, double sampling_rate) {
  Filters band = kind == Finding::Kind::eog_components ? Filters{1, 10} : Filters{8, 16};
  if (band.lowpass > 0.4 * sampling_rate) band.lowpass = 0;
  if (band.highpass > 0.2 * sampling_rate) band.highpass = 0;
  return band;
}

/// Every component but those that would match a fitted reference with its own noise.
std::vector<Index> list_candidates(const Model& model, const std::string& reference_name) {
  std::vector<Index> components = make_indices(model.n_components());
  const auto reference = std::ranges::find(model.channels, reference_name);
  if (reference_name.empty() || reference == model.channels.end()) return components;
  Matrix fractions = model.mixing.cwiseAbs2();
  for (auto channel : fractions.rowwise()) {
    if (channel.sum() > 0) channel /= channel.sum();
  }
  fractions.row(reference - model.channels.begin()).setZero();
  std::vector<Index> shared = components;
  std::erase_if(shared, [&](Index component) {
    return fractions.col(component).maxCoeff() < kMinSharedVarianceFraction;
  });
  return shared.empty() ? components : shared;
}

}  // namespace

Finding suggest_components(const Model& model, const RecordingPtr& recording,
                           const RecordingPtr& reference, Finding::Kind kind,
                           const std::vector<Range>& leave_out, const Execution& execution) {
  if (reference->n_channels() != 1 || reference->n_samples() != recording->n_samples()) {
    throw OptionError("reference must be one channel with the same sample count as the recording");
  }
  const RecordingPtr signals = filter_recording(
      concatenate_channels({transform(model, recording), reference}),
      select_reference_band(kind, recording->info().sampling_rate), leave_out, execution);
  const auto [all_windows, inlier_windows] =
      correlate_with_last_channel(*signals, leave_out, execution);
  std::vector<Index> order = list_candidates(model, reference->info().channels.front().name);
  // If nothing correlates without the outlying windows, those hold the only blinks.
  const Vector& correlations =
      inlier_windows(order).cwiseAbs().maxCoeff() >= kMinCorrelation ? inlier_windows : all_windows;
  const auto get_abs_correlation = [&](Index component) {
    return std::abs(correlations[component]);
  };
  std::ranges::stable_sort(order, std::greater{}, get_abs_correlation);

  // An electrode near the eyes also records brain activity, so a component must explain a sixth of
  // the reference's variance, and a third of what the strongest component explains.
  const double min_correlation =
      std::max(kMinCorrelation, 0.6 * get_abs_correlation(order.front()));
  Finding finding{.kind = kind};
  std::vector<std::string> descriptions;
  std::string next;
  for (const Index component : order) {
    const std::string text =
        std::format("{} (correlation {:.2f})", component, correlations[component]);
    if (get_abs_correlation(component) < min_correlation) {
      next = text;
      break;
    }
    finding.components.push_back(component);
    descriptions.push_back(text);
  }
  const std::string name =
      std::format("{} {}", kind == Finding::Kind::eog_components ? "EOG" : "ECG",
                  reference->describe_channel(0));
  if (descriptions.empty()) {
    finding.message = std::format("No component follows the {}; the closest is {}.", name, next);
    return finding;
  }
  const bool is_singular = descriptions.size() == 1;
  finding.message =
      std::format("{} {} {} the {}{}. Nothing is removed until you run clean with --remove.",
                  is_singular ? "Component" : "Components", format_list(descriptions),
                  is_singular ? "follows" : "follow", name,
                  next.empty() ? "" : "; the next closest is " + next);
  return finding;
}

}  // namespace unmix
