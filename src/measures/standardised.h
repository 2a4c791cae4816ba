// One signal at zero mean and unit variance, and the measures of its shape.
#pragma once

#include <span>

#include "core/buffer.h"
#include "unmix/matrix.h"
#include "unmix/measures.h"

namespace unmix {

/// The spacing entropy needs a window of one sample on each side.
inline constexpr Index kMinMeasuredSamples = 4;

/// A non-owning view of a signal that standardises it lazily.
class StandardisedSignal {
 public:
  /// Throws `InputError` unless there are four or more values, all finite and not all equal.
  explicit StandardisedSignal(std::span<const double> values);

  /// The standardised values, in a copy that the next call overwrites.
  [[nodiscard]] std::span<double> copy_values();

  [[nodiscard]] double compute_skewness() const;
  [[nodiscard]] double compute_kurtosis() const;
  [[nodiscard]] double compute_negentropy(EntropyEstimator estimator);
  [[nodiscard]] double compute_negentropy(Contrast contrast, double parameter);

  /// The entropy of a Gaussian with the variance of the original signal.
  [[nodiscard]] double compute_gaussian_entropy() const;

 private:
  [[nodiscard]] auto get_centred_values() const { return values_ * factor_ - mean_; }

  Eigen::Map<const Eigen::ArrayXd> values_;
  double factor_ = 1;  // A power of two: keeps squares in range without rounding error.
  double mean_ = 0;    // This and the deviation are those of the values times `factor_`.
  double deviation_ = 1;
  Buffer<double> copy_;
};

}  // namespace unmix
