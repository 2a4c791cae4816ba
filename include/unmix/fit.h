#pragma once

#include <memory>
#include <string>
#include <vector>

#include "unmix/export.h"
#include "unmix/model.h"
#include "unmix/options.h"
#include "unmix/read_options.h"
#include "unmix/recording.h"

namespace UNMIX_EXPORT unmix {

/// A diagnostic message about the data or the fit. Clean data produces none.
struct Finding {
  enum class Kind : std::uint8_t {
    constant_channels,
    dependent_channels,
    average_reference,
    low_rank,
    missing_values,
    zero_gaps,
    glitches,
    looks_transposed,
    too_few_samples,
    gaussian_components,
    not_converged,
    delayed_channels,
    eog_components,
    ecg_components,
    gaussian_residuals,
    dependent_residuals,
    unsupported_path,
    undetermined_direction,
    saturated_channels,
    bad_intervals,
  };

  Kind kind{};
  /// Human-readable text.
  std::string message{};
  /// The affected channels, components and samples, if any.
  std::vector<Index> channels{};
  std::vector<Index> components{};
  std::vector<Range> samples{};

  /// Whether it is a suggestion for a reference channel, rather than a warning.
  [[nodiscard]] bool is_suggestion() const {
    return kind == Kind::eog_components || kind == Kind::ecg_components;
  }
};
template <>
inline constexpr EnumNames kEnumNames<Finding::Kind>{
    "kind", {"constant_channels",  "dependent_channels",
             "average_reference",  "low_rank",
             "missing_values",     "zero_gaps",
             "glitches",           "looks_transposed",
             "too_few_samples",    "gaussian_components",
             "not_converged",      "delayed_channels",
             "eog_components",     "ecg_components",
             "gaussian_residuals", "dependent_residuals",
             "unsupported_path",   "undetermined_direction",
             "saturated_channels", "bad_intervals"}};

/// The rule that ended a fit. The first three count as convergence.
enum class TerminationReason : std::uint8_t {
  gradient_tolerance,  ///< The gradient fell below the tolerance.
  step_tolerance,      ///< The unmixing matrix stopped changing.
  loss_tolerance,      ///< The loss stopped decreasing.
  max_iterations,
  no_descent,  ///< No step lowers the loss, and the gradient is above the tolerance.
  unknown,     ///< The model file does not record it.
};
template <>
inline constexpr EnumNames kEnumNames<TerminationReason>{
    "termination_reason",
    {"gradient_tolerance", "step_tolerance", "loss_tolerance", "max_iterations", "no_descent",
     "unknown"}};

struct Summary {
  /// `picard_o` where `adaptive` fell back to it.
  Method method = Method::adaptive;
  bool converged = false;
  TerminationReason termination_reason = TerminationReason::unknown;
  /// The gradient reached on all samples, in the units of `tolerance` unless that bounds the step.
  double gradient = 0;
  double tolerance = 0;
  /// The iteration count. Under deflation, the maximum over the components.
  int n_iterations = 0;
  /// The solver's work, in passes over all samples.
  double n_passes = 0;
  /// The number of samples fitted, after exclusions.
  Index n_samples = 0;
  /// The initial state, then each iteration.
  std::vector<Iteration> history{};
  /// The number of leading `history` entries in which `adaptive` computed its initial rotation.
  /// Their loss and gradient are those of a contrast, and not comparable with later entries.
  int n_warm_up = 0;
};

/// Describes the termination, such as "The fit converged after 12 iterations: the gradient 0.03 is
/// below the tolerance 0.1." `subject` replaces "The fit".
std::string describe_termination(const Summary& summary, std::string_view subject = "The fit");

/// The effect of autocorrelation on the sampling error. Both are empty for independent samples.
struct Autocorrelation {
  /// For each component, the number of independent samples that would be as informative.
  Vector effective_sample_counts{};
  /// Components x components: the factor on each pair's interference, at least 1.
  Matrix variance_inflation{};
};

struct Diagnostics {
  /// The negentropy of each component, in nats, by log cosh with the skew term. It is computed on a
  /// subsample if that shows every component to be clearly non-Gaussian.
  Vector negentropy{};
  /// The components indistinguishable from Gaussian. Two or more stay mixed with each other.
  std::vector<Index> gaussian_components{};
  Autocorrelation autocorrelation{};
};

/// The minimum stability index of a stable component.
inline constexpr double kMinStabilityIndex = 0.8;

/// The reproducibility of the components over `Options::n_runs` runs. Each component has a cluster
/// of estimates from those runs.
struct Stability {
  /// 0 for a single fit, in which case the other fields are empty.
  int n_runs = 0;
  int n_converged = 0;
  Resampling resampling = Resampling::blocks;
  /// From 0 to 1: the mean absolute correlation within the cluster, minus that with other clusters.
  Vector index{};
  /// `n_runs` if every run found the component once.
  std::vector<Index> cluster_sizes{};
  /// Each cluster's most central member, components x channels. The model is refined from them.
  Matrix central{};
};

struct SweepStep {
  Index n_components = 0;
  Index n_stable = 0;
  Vector index{};
};

struct Result {
  Model model{};
  Summary summary{};
  Diagnostics diagnostics{};
  std::vector<Finding> findings{};
  /// For a fit to files: the default extension of their format, and their read options.
  std::string input_format{};
  ReadOptions read_options{};
  Stability stability{};
  std::vector<SweepStep> sweep{};
};

/// Screens, whitens and separates `recording`. Throws `InputError`, `OptionError` or `Interrupted`.
/// A fit that does not converge is returned with `summary.converged` false.
Result fit(const Recording& recording, const Options& options = {});

/// white = whitening (x - mean); `dewhitening` is the inverse transform.
struct Whitening {
  Vector mean{};
  Matrix whitening{};    ///< components x channels
  Matrix dewhitening{};  ///< channels x components
  /// The variance of the data, summed over the channels.
  double total_variance = 0;
};

class Samples;

/// The result of the first step of `fit`: a whitened copy that any number of fits can share, also
/// concurrently.
struct WhitenedData {
  Whitening whitening{};
  std::vector<std::string> channels{};
  std::vector<Finding> findings{};
  std::shared_ptr<const Samples> samples{};
  /// The indices in `samples` at which time jumps: at a break, or over excluded rows.
  std::vector<Index> breaks{};
  /// In Hz; 0 if unknown.
  double sampling_rate = 0;
  /// The covariance of `samples` under `WhiteningBasis::none`. Otherwise empty, meaning the
  /// identity.
  Matrix covariance{};
  /// Whether a channel is saturated, coarsely rounded or otherwise repeats a value often.
  bool has_tied_values = false;
};

WhitenedData whiten(const Recording& recording, const Preparation& preparation = {},
                    const Execution& execution = {});

/// The second step of `fit`. Ignores `options.preparation`.
Result fit(const WhitenedData& data, const Options& options = {});

}  // namespace unmix
