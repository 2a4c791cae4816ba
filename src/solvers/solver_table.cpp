#include "solvers/solver_table.h"

#include <algorithm>
#include <array>
#include <format>

#include "core/string_utils.h"
#include "densities/contrast.h"
#include "optimization/tuning.h"
#include "solvers/adaptive/adaptive.h"
#include "solvers/fastica/fastica.h"
#include "solvers/gradient/gradient.h"
#include "solvers/picard/picard.h"
#include "solvers/tuning.h"

namespace unmix {
namespace {

constexpr auto kSolvers = std::to_array<Solver>({
    {.method = Method::adaptive,
     .solve = solve_adaptive,
     .default_tolerance = tuning::kDefaultAdaptiveTolerance,
     .takes_unwhitened_data = false},
    {.method = Method::picard,
     .solve = solve_picard,
     .takes_contrast = true,
     .takes_densities = true},
    {.method = Method::picard_o,
     .solve = solve_picard_o,
     .takes_contrast = true,
     .takes_two_term_contrast = true},
    {.method = Method::fastica,
     .solve = solve_fastica,
     .takes_contrast = true,
     .takes_two_term_contrast = true,
     .takes_deflation = true,
     .takes_step_rule = true},
    {.method = Method::gradient,
     .solve = solve_gradient,
     .takes_contrast = true,
     .takes_two_term_contrast = true,
     .takes_densities = true,
     .takes_learning_rate = true},
});
static_assert(kSolvers.size() == kEnumNames<Method>.values.size());
// `SolverModes::is_approximate` assumes that the default tolerance is not loose.
static_assert(tuning::kDefaultAdaptiveTolerance < tuning::kLooseTolerance);

}  // namespace

const Solver& get_solver(Method method) {
  const auto* const solver = std::ranges::find(kSolvers, method, &Solver::method);
  if (solver == kSolvers.end()) throw OptionError("method is not an enumerator of Method");
  return *solver;
}

void validate_solver_options(const Options& options) {
  const auto check_option = [&](bool is_set, bool Solver::*is_taken, std::string_view option) {
    if (!is_set || get_solver(options.method).*is_taken) return;
    std::vector<std::string_view> methods;
    for (const Solver& solver : kSolvers) {
      if (solver.*is_taken) methods.push_back(to_string(solver.method));
    }
    throw OptionError(std::format("method is {}, but {} needs {}{}", to_string(options.method),
                                  option, methods.size() > 1 ? "one of " : "",
                                  join_strings(methods)));
  };
  const bool has_contrast = options.contrast != Contrast::logcosh ||
                            options.contrast_parameter != 1 || options.custom_contrast;
  check_option(has_contrast, &Solver::takes_contrast, "a contrast");
  check_option(make_contrast_functions(options.contrast, 1).size() > 1,
               &Solver::takes_two_term_contrast, "a contrast of two terms");
  check_option(!options.densities.empty(), &Solver::takes_densities, "the option densities");
  check_option(options.deflation, &Solver::takes_deflation, "deflation");
  check_option(options.stop_rule == StopRule::step, &Solver::takes_step_rule, "the stop rule step");
  check_option(options.learning_rate.has_value(), &Solver::takes_learning_rate, "a learning rate");
  check_option(options.preparation.basis == WhiteningBasis::none, &Solver::takes_unwhitened_data,
               "a fit without whitening");
  if (has_contrast && !options.densities.empty()) {
    throw OptionError("contrast and densities are mutually exclusive; set one, not both");
  }
}

}  // namespace unmix
