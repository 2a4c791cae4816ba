
#include <format>
#include "core/string_utils.h"
#include "unmix/fit.h"

namespace unmix {
namespace {

std::string describe_termination_rule(const Summary& summary) {
  std::string gradient = std::format("the gradient is {:.2g}", summary.gradient);
  const std::string tolerance = std::format("the tolerance {:.2g}", summary.tolerance);
  switch (summary.termination_reason) {
    case TerminationReason::gradient_tolerance:
      return std::format("{}, below {}", gradient, tolerance);
    case TerminationReason::step_tolerance:
      return "the unmixing matrix stopped changing (step tolerance)";
    case TerminationReason::loss_tolerance:
      return "the loss stopped decreasing (loss tolerance)";
    case TerminationReason::max_iterations:
      return std::format("that is the iteration limit; {}, against {}", gradient, tolerance);
    case TerminationReason::no_descent:
      return std::format("no step lowers the loss; {}, against {}", gradient, tolerance);
    case TerminationReason::unknown:
      break;
  }
  return gradient;
}

}  // namespace

std::string describe_termination(const Summary& summary, std::string_view subject) {
  return std::format(
      "{} {} after {}: {}.", subject, summary.converged ? "converged" : "did not converge",
      format_count(summary.n_iterations, "iteration"), describe_termination_rule(summary));
}

}  // namespace unmix
