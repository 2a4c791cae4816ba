// Measures of non-Gaussianity, dependence and separation quality. Entropies and mutual informations
// are in nats per sample. docs/methods.md has the formulas. Non-finite values, fewer than four
// values, or zero variance throw `InputError`.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "unmix/export.h"
#include "unmix/model.h"
#include "unmix/options.h"

namespace UNMIX_EXPORT unmix {

/// A recording with more values is measured on a stratified sample over its entire length.
inline constexpr Index kMaxMeasuredValues = Index{1} << 27;

/// The channel limit of the dependence measures, whose cost grows with the number of pairs.
inline constexpr Index kMaxPairedChannels = 4096;

double skewness(std::span<const double> values);

/// The excess kurtosis: 0 for a Gaussian.
double kurtosis(std::span<const double> values);

enum class EntropyEstimator : std::uint8_t {
  spacing,  ///< Vasicek's, with a window of floor(sqrt(N) / 2) each side, clipped at the ends.
  density,  ///< The mean of -log f, with f from `learn_density`.
};

/// The differential entropy. Where ties would leave a spacing of zero, the values count as rounded
/// if 16 or more are distinct; otherwise they are discrete, and the entropy is minus infinity.
double entropy(std::span<const double> values,
               EntropyEstimator estimator = EntropyEstimator::spacing);

/// The entropy of a Gaussian of the same variance, minus that of `values`.
double negentropy(std::span<const double> values,
                  EntropyEstimator estimator = EntropyEstimator::spacing);

/// The approximation of the negentropy by `contrast`. It is most accurate near the Gaussian.
double negentropy(std::span<const double> values, Contrast contrast, double parameter = 1);

using SignalMeasure = std::function<double(std::span<const double>)>;

/// "spacing" and "density", then the contrasts.
std::vector<std::string_view> get_negentropy_names();

/// Look up a measure by `name`. An unknown name throws an `OptionError` that lists the valid ones.
SignalMeasure get_entropy_measure(std::string_view name);
SignalMeasure get_negentropy_measure(std::string_view name, double contrast_parameter = 1);

/// Applies `measure` to each channel. `measure` is called from several threads.
Vector measure_channels(const Recording& recording, const SignalMeasure& measure,
                        const Execution& execution = {});

/// The bias-corrected mutual information of each pair of channels, from a histogram of their ranks.
/// Symmetric, with zeros on the diagonal. Dependence finer than the bins is not detected.
Matrix pairwise_mutual_information(const Recording& recording, const Execution& execution = {});

/// The mutual information of all channels: the reduction by a fit, plus the residual along the
/// maximum spanning tree of the pairs. This is exact for two channels and for a mixture of
/// independent sources, and otherwise a lower bound. Infinite if the channels are linearly
/// dependent.
double mutual_information(const Recording& recording, const Execution& execution = {});

struct Measure {
  std::string name{};
  /// One for each channel; NaN for a constant one.
  Vector values{};
};

struct Measurements {
  /// The number of samples measured: see `kMaxMeasuredValues`.
  Index n_samples = 0;
  /// "skewness", "kurtosis", "entropy", then "negentropy_" and each of `get_negentropy_names`.
  std::vector<Measure> channels{};
  Matrix pairwise_mutual_information{};
  double mutual_information = 0;
};

/// Computes every measure above, reading `recording` once.
Measurements compute_measurements(const Recording& recording, const Execution& execution = {});

/// How much mutual information `unmixing` (components x channels) removes, by the spacing entropy.
/// With fewer components than channels, it starts from the principal components that they span.
double mutual_information_reduction(const Matrix& unmixing, const Recording& recording,
                                    const Execution& execution = {});

/// The mean of `log_likelihood` over the samples.
double mean_log_likelihood(const Model& model, const Recording& recording,
                           const Execution& execution = {});

/// Bach and Jordan's form of the Amari error of `unmixing` (components x channels) against the true
/// `mixing` (channels x sources): 0 for perfect separation in any order, scale and sign, and at
/// most the source count minus 1. Papers report 100 times this.
double amari_error(const Matrix& unmixing, const Matrix& mixing);

/// The same after scaling each component to unit variance on `mixtures`, as a `Model`'s already
/// are. Use this form to compare the matrices of different programs.
double amari_error(const Matrix& unmixing, const Matrix& mixing, const Recording& mixtures,
                   const Execution& execution = {});

}  // namespace unmix
