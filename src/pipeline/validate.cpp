
#include <cmath>
#include <format>

#include "core/limits.h"
#include "densities/contrast.h"
#include "densities/nonlinearities.h"
#include "solvers/solver_table.h"
#include "unmix/options.h"

namespace unmix {
namespace {

template <class Value>
void check_option(bool is_valid, std::string_view option, const Value& value,
                  std::string_view constraint) {
  if (!is_valid) throw OptionError(std::format("{} is {}, but {}", option, value, constraint));
}

void validate_preparation(const Preparation& preparation) {
  if (const auto count = preparation.n_components) {
    check_option(*count >= 1 && *count <= kMaxComponents, "n_components", *count,
                 std::format("must be from 1 to {}", kMaxComponents));
    check_option(!preparation.variance_share, "n_components", *count,
                 "variance_share is given too");
  }
  if (const auto fraction = preparation.variance_share) {
    check_option(*fraction > 0 && *fraction <= 1, "variance_share", *fraction,
                 "must be above 0 and at most 1");
  }
  if (const auto memory = preparation.memory) {
    check_option(*memory >= Index{1} << 20, "memory", std::format("{} bytes", *memory),
                 "must be at least 1M; write a size with its unit, such as 512M or 4G");
  }
  check_option(preparation.basis != WhiteningBasis::none ||
                   !(preparation.n_components || preparation.variance_share),
               "whitening", "none", "n_components and variance_share require whitening");
}

void validate_runs(const Options& options) {
  const Preparation& preparation = options.preparation;
  check_option(options.n_runs >= 1 && options.n_runs <= kMaxRuns, "n_runs", options.n_runs,
               std::format("must be from 1 to {}", kMaxRuns));
  for (const Index count : options.sweep) {
    check_option(count >= 1 && count <= kMaxComponents, "an entry of sweep", count,
                 std::format("must be from 1 to {}", kMaxComponents));
  }
  const bool has_runs = options.n_runs > 1 || !options.sweep.empty();
  check_option(!has_runs || options.start.size() == 0, "start", "given",
               "n_runs > 1 and sweep generate their own initial matrices");
  check_option(
      preparation.basis != WhiteningBasis::none || !(has_runs || preparation.auto_components),
      "whitening", "none",
      "n_runs > 1, sweep and an automatic number of components require whitening");
  check_option(
      !preparation.auto_components || !(preparation.n_components || preparation.variance_share),
      "n_components", "auto", "a component count or variance_share is given too");
}

}  // namespace

void validate_options(const Options& options) {
  validate_preparation(options.preparation);
  validate_solver_options(options);
  validate_runs(options);
  validate_contrast_parameter(options.contrast_parameter);
  if (const auto tolerance = options.tolerance)
    check_option(*tolerance >= 0, "tolerance", *tolerance, "must be 0 or more");
  if (const auto rate = options.learning_rate) {
    check_option(*rate > 0 && std::isfinite(*rate), "learning_rate", *rate, "must be above 0");
  }
  check_option(options.max_iterations >= 0, "max_iterations", options.max_iterations,
               "must be 0 or more");
  const int n_threads = options.execution.n_threads;
  check_option(n_threads >= 0 && n_threads <= kMaxThreads, "n_threads", n_threads,
               std::format("must be from 1 to {}, or 0 for every core", kMaxThreads));
  if (!options.start.allFinite()) throw OptionError("start: the matrix contains NaN or infinity");
  for (const Density& density : options.densities) to_negative_log_density(density);
}

}  // namespace unmix
