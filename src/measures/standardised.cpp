#include "measures/standardised.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>
#include <numbers>

#include "densities/negentropy.h"
#include "measures/signals.h"
#include "measures/spacing_entropy.h"

namespace unmix {
namespace {

const double kEntropyOfUnitGaussian = std::log(2 * std::numbers::pi * std::numbers::e) / 2;

void require_finite_values(std::span<const double> values) {
  const auto non_finite =
      std::ranges::find_if(values, [](double value) { return !std::isfinite(value); });
  if (non_finite == values.end()) return;
  throw InputError(std::format("value {} is {}, but the measures need finite values",
                               non_finite - values.begin(), *non_finite));
}

double estimate_density_entropy(std::span<const double> values) {
  constexpr std::size_t kChunk = 4096;
  const Density density = learn_density(values);
  double sum = 0;
  for (std::size_t first = 0; first < values.size(); first += kChunk) {
    const std::vector<double> logs =
        log_density(density, values.subspan(first, std::min(kChunk, values.size() - first)));
    sum -= Vector::Map(logs.data(), std::ssize(logs)).sum();
  }
  return sum / static_cast<double>(values.size());
}

}  // namespace

StandardisedSignal::StandardisedSignal(std::span<const double> values)
    : values_(values.data(), std::ssize(values)) {
  if (values_.size() < kMinMeasuredSamples) {
    throw InputError(
        std::format("the measures need {} values, but got {}", kMinMeasuredSamples, values.size()));
  }
  const double l1_norm = values_.abs().sum();
  if (!std::isfinite(l1_norm)) require_finite_values(values);
  if (is_constant(values)) {
    throw InputError("the values are all equal, so their distribution measures are undefined");
  }
  constexpr int kMaxExponent = std::numeric_limits<double>::max_exponent - 2;
  factor_ = std::ldexp(1.0, -std::clamp(std::ilogb(l1_norm), -kMaxExponent, kMaxExponent));
  mean_ = (values_ * factor_).mean();
  deviation_ = std::sqrt(get_centred_values().square().mean());
}

std::span<double> StandardisedSignal::copy_values() {
  if (copy_.get_rows().data == nullptr) copy_ = {1, values_.size(), values_.size()};
  Eigen::ArrayXd::Map(copy_.get_rows().data, values_.size()) =
      get_centred_values() * (1 / deviation_);
  return {copy_.get_rows().data, static_cast<std::size_t>(values_.size())};
}

double StandardisedSignal::compute_skewness() const {
  return get_centred_values().cube().mean() / std::pow(deviation_, 3);
}

double StandardisedSignal::compute_kurtosis() const {
  return get_centred_values().square().square().mean() / std::pow(deviation_, 4) - 3;
}

double StandardisedSignal::compute_negentropy(EntropyEstimator estimator) {
  return kEntropyOfUnitGaussian - (estimator == EntropyEstimator::spacing
                                       ? estimate_spacing_entropy(copy_values())
                                       : estimate_density_entropy(copy_values()));
}

double StandardisedSignal::compute_negentropy(Contrast contrast, double parameter) {
  return estimate_contrast_negentropy(contrast, parameter, copy_values());
}

double StandardisedSignal::compute_gaussian_entropy() const {
  return kEntropyOfUnitGaussian + std::log(deviation_) - std::log(factor_);
}

}  // namespace unmix
