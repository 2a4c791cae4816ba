// The measures of one signal.

#include <algorithm>
#include <array>
#include <cmath>
#include <format>

#include "core/string_utils.h"
#include "core/thread_pool.h"
#include "densities/contrast.h"
#include "measures/non_gaussianity.h"
#include "measures/signals.h"
#include "measures/standardised.h"
#include "unmix/measures.h"

namespace unmix {
namespace {

constexpr std::array<std::string_view, 2> kEstimatorNames{"spacing", "density"};

std::size_t find_estimator_index(std::string_view name, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return found - names.begin();
  throw OptionError(
      std::format("the estimator is '{}', but must be one of {}", name, join_strings(names)));
}

}  // namespace

double skewness(std::span<const double> values) {
  return StandardisedSignal(values).compute_skewness();
}

double kurtosis(std::span<const double> values) {
  return StandardisedSignal(values).compute_kurtosis();
}

double entropy(std::span<const double> values, EntropyEstimator estimator) {
  StandardisedSignal signal(values);
  return signal.compute_gaussian_entropy() - signal.compute_negentropy(estimator);
}

double negentropy(std::span<const double> values, EntropyEstimator estimator) {
  return StandardisedSignal(values).compute_negentropy(estimator);
}

double negentropy(std::span<const double> values, Contrast contrast, double parameter) {
  validate_contrast_parameter(parameter);
  return StandardisedSignal(values).compute_negentropy(contrast, parameter);
}

std::vector<std::string_view> get_negentropy_names() {
  std::vector<std::string_view> names = get_enum_names<Contrast>();
  names.insert(names.begin(), kEstimatorNames.begin(), kEstimatorNames.end());
  return names;
}

SignalMeasure get_entropy_measure(std::string_view name) {
  const auto estimator = static_cast<EntropyEstimator>(find_estimator_index(name, kEstimatorNames));
  return [estimator](auto values) { return entropy(values, estimator); };
}

SignalMeasure get_negentropy_measure(std::string_view name, double contrast_parameter) {
  const std::size_t index = find_estimator_index(name, get_negentropy_names());
  if (index < kEstimatorNames.size()) {
    return
        [index](auto values) { return negentropy(values, static_cast<EntropyEstimator>(index)); };
  }
  return [contrast = parse_enum<Contrast>(name), contrast_parameter](auto values) {
    return negentropy(values, contrast, contrast_parameter);
  };
}

Vector measure_channels(const Recording& recording, const SignalMeasure& measure,
                        const Execution& execution) {
  ThreadPool thread_pool(execution);
  const Matrix signals = load_signals(recording, thread_pool);
  require_variation(signals, recording);
  Vector measures(signals.rows());
  for_each_signal(signals, thread_pool,
                  [&](Index row) { measures[row] = measure(get_signal(signals, row)); });
  return measures;
}

std::vector<Measure> compute_channel_measures(const Matrix& signals, ThreadPool& thread_pool) {
  const Vector missing = Vector::Constant(signals.rows(), std::nan(""));
  std::vector<Measure> measures{{"skewness", missing}, {"kurtosis", missing}, {"entropy", missing}};
  for (const std::string_view name : get_negentropy_names()) {
    measures.push_back({std::format("negentropy_{}", name), missing});
  }
  for_each_signal(signals, thread_pool, [&](Index row) {
    if (is_constant(get_signal(signals, row))) return;
    StandardisedSignal signal(get_signal(signals, row));
    const double spacing_negentropy = signal.compute_negentropy(EntropyEstimator::spacing);
    std::vector<double> values{signal.compute_skewness(), signal.compute_kurtosis(),
                               signal.compute_gaussian_entropy() - spacing_negentropy,
                               spacing_negentropy,
                               signal.compute_negentropy(EntropyEstimator::density)};
    for (const std::string_view name : get_enum_names<Contrast>()) {
      values.push_back(signal.compute_negentropy(parse_enum<Contrast>(name), 1));
    }
    for (std::size_t i = 0; i < values.size(); ++i) measures[i].values[row] = values[i];
  });
  return measures;
}

}  // namespace unmix
