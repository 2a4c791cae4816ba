#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "unmix/density.h"
#include "unmix/export.h"
#include "unmix/matrix.h"

namespace UNMIX_EXPORT unmix {

enum class Method : std::uint8_t {
  adaptive,  ///< Minimises mutual information, learning each source's density.
  picard,    ///< Maximum likelihood by preconditioned L-BFGS.
  picard_o,  ///< Maximises non-Gaussianity over rotations, by preconditioned L-BFGS.
  fastica,   ///< The same by fixed-point iteration.
  gradient,  ///< The same by steepest ascent; with `densities`, the natural gradient.
};
template <>
inline constexpr EnumNames kEnumNames<Method>{
    "method", {"adaptive", "picard", "picard-o", "fastica", "gradient"}};

/// The measure of non-Gaussianity.
enum class Contrast : std::uint8_t {
  logcosh,   ///< log cosh(a y) / a
  gauss,     ///< -exp(-a y^2 / 2) / a
  kurtosis,  ///< y^4 / 4
  moments,   ///< Skewness and kurtosis together.
  skew,      ///< log cosh together with a robust measure of skewness.
};
template <>
inline constexpr EnumNames kEnumNames<Contrast>{
    "contrast", {"logcosh", "gauss", "kurtosis", "moments", "skew"}};

/// The whitened coordinate system that the solver works in.
enum class WhiteningBasis : std::uint8_t {
  automatic,  ///< The fastest to compute. A reduction keeps the leading principal components.
  pca,        ///< Principal components, by descending variance.
  zca,        ///< Closest to the channels. With fewer components than channels, the same as `pca`.
  none,       ///< The data is assumed to be white already.
};
template <>
inline constexpr EnumNames kEnumNames<WhiteningBasis>{"whitening",
                                                      {"automatic", "pca", "zca", "none"}};

enum class Precision : std::uint8_t { float32, float64 };
template <>
inline constexpr EnumNames kEnumNames<Precision>{"precision", {"float32", "float64"}};

/// Where the passes over the whitened copy run.
enum class Device : std::uint8_t { cpu, cuda };
template <>
inline constexpr EnumNames kEnumNames<Device>{"device", {"cpu", "cuda"}};

enum class SignRule : std::uint8_t { largest_weight, positive_skew };
template <>
inline constexpr EnumNames kEnumNames<SignRule>{"sign", {"largest_weight", "positive_skew"}};

/// The subset of the data that each of several runs is fitted to.
enum class Resampling : std::uint8_t {
  blocks,  ///< A random half of the data, in blocks, because adjacent samples correlate.
  rows,    ///< A random half of the rows, for samples that are independent.
  none,    ///< All data, so only the initial matrix differs: for rows that are not a random sample,
           ///< such as genes.
};
template <>
inline constexpr EnumNames kEnumNames<Resampling>{"resample", {"blocks", "rows", "none"}};

/// What `tolerance` bounds.
enum class StopRule : std::uint8_t {
  gradient,  ///< The largest entry of the relative gradient.
  step,  ///< For `fastica`: 1 - |cos| of the largest rotation angle of a row, as in scikit-learn.
};
template <>
inline constexpr EnumNames kEnumNames<StopRule>{"stop_rule", {"gradient", "step"}};

/// One solver iteration, as stored in the history and passed to `Options::on_iteration`.
struct Iteration {
  double loss = 0;
  double gradient = 0;
  /// The number of samples used: early iterations run on a subsample.
  Index n_samples = 0;
  /// The time since the solver started.
  double seconds = 0;
};

/// The options for screening and whitening a recording.
struct Preparation {
  /// At most this many components; fewer if the rank is lower. By default, the rank.
  std::optional<Index> n_components{};
  /// Or the fewest principal components that explain this fraction of the variance.
  std::optional<double> variance_share{};
  /// Or the directions above the noise level, which may differ between channels.
  bool auto_components = false;
  WhiteningBasis basis = WhiteningBasis::automatic;
  bool centre = true;
  /// The precision of the whitened copy and of the products within a tile. Sums are always float64.
  Precision precision = Precision::float32;
  /// Samples to exclude from the fit. The ranges may overlap and be in any order.
  std::vector<Range> leave_out{};
  /// Exclude rows that contain NaN or infinity, instead of throwing an error.
  bool skip_missing = false;
  /// Exclude glitches and zero-filled gaps.
  bool screen_glitches = true;
  /// Drop directions that hold only the rounding noise of the stored values.
  bool screen_rounding = true;

  /// The memory limit of a fit, in bytes. Above it, the whitened copy is stored in a scratch file
  /// in TMPDIR, with the same result. By default half of the limit of the machine or its container.
  std::optional<Index> memory{};
  Device device = Device::cpu;
};

/// Reads a size such as "512M" or "1.5G", in powers of 1024. Throws `OptionError`.
Index parse_memory(std::string_view text);

struct Options {
  Method method = Method::adaptive;

  /// For every method except `adaptive`. `picard` accepts only single-term contrasts.
  Contrast contrast = Contrast::logcosh;
  /// The `a` of `logcosh`, `gauss` and `skew`.
  double contrast_parameter = 1;
  /// A user-defined G that replaces `contrast`. `fastica` does not need its `loss`.
  std::shared_ptr<const ScoreFunction> custom_contrast{};
  /// Select for each source the contrast or its negation, which fits sub-Gaussian sources.
  bool extended = true;
  /// Known densities for `picard` or `gradient`: one for all sources, or one each, in any order.
  std::vector<Density> densities{};

  /// By default 1e-7. For `adaptive` it is in standard errors of the gradient, by default 0.1.
  std::optional<double> tolerance{};
  StopRule stop_rule = StopRule::gradient;
  /// Includes the iterations on subsamples. Under `deflation` it applies to each component.
  int max_iterations = 2000;

  /// Seeds the initial rotation.
  std::uint64_t seed = 0;
  /// An unmixing matrix to start from instead, components x channels.
  Matrix start{};
  /// Run the early iterations on a growing subsample. The last ones always use every sample.
  bool subsample = true;
  /// After convergence, rotate the pairs at a saddle point or a spurious optimum, and continue.
  bool saddle_test = true;

  /// `fastica`: estimate the components sequentially, instead of in parallel.
  bool deflation = false;
  /// `fastica`: halve the step when the iteration oscillates, and fall back to L-BFGS if it stalls.
  bool stabilise = true;
  /// `gradient`: a fixed step, instead of a line search.
  std::optional<double> learning_rate{};

  /// Scale the sources to unit variance, order them by explained variance, and apply `sign`. If
  /// false, the solver's output is unchanged.
  bool canonical = true;
  SignRule sign = SignRule::largest_weight;

  /// If 2 or more: fit this many resamples from new initial matrices, and compute each component's
  /// stability index.
  int n_runs = 1;
  Resampling resampling = Resampling::blocks;
  /// Also count the stable components at each of these component counts, from `n_runs` runs each,
  /// or 20 by default.
  std::vector<Index> sweep{};

  Preparation preparation{};
  Execution execution{};
  /// Called from the thread that started the fit. Exceptions propagate to the caller.
  std::function<void(const Iteration&)> on_iteration{};
  /// Called in the same way, periodically, during the runs of `n_runs` and `sweep`, which do not
  /// call `on_iteration`.
  std::function<void(int n_done, int n_runs)> on_run{};
};

/// Throws an `OptionError` for the first option that is invalid regardless of the data.
void validate_options(const Options& options);

}  // namespace unmix
