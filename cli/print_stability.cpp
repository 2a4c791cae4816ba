#include "print_stability.h"

#include <algorithm>
#include <format>

#include "unmix/stability.h"

namespace unmix::cli {
namespace {

void print_stability_runs(const Stability& stability, Console& console) {
  const Vector& index = stability.index;
  console.print_line(std::format(
      "Over {} runs, {} of {} components are stable (an index of {} or more):", stability.n_runs,
      count_stable_components(index), index.size(), kMinStabilityIndex));
  constexpr Index kComponentsPerLine = 8;
  for (Index first = 0; first < index.size(); first += kComponentsPerLine) {
    std::string line;
    for (Index k = first; k < std::min(first + kComponentsPerLine, index.size()); ++k) {
      line += std::format(" {:4}: {:.2f}", k, index[k]);
    }
    console.print_line(line);
  }
  console.get_json().set("n_runs", stability.n_runs).set("stability", index);
}

void print_sweep(const std::vector<SweepStep>& sweep, Console& console) {
  Json steps = Json::make_array();
  for (const SweepStep& step : sweep) {
    console.print_line(
        std::format("Of {} components: {} stable.", step.n_components, step.n_stable));
    steps.push_back(Json().set("n_components", step.n_components).set("n_stable", step.n_stable));
  }
  console.get_json().set("sweep", steps);
}

}  // namespace

void print_stability(const Result& result, Console& console) {
  if (result.stability.n_runs > 0) print_stability_runs(result.stability, console);
  if (!result.sweep.empty()) print_sweep(result.sweep, console);
}

void print_interference(const Matrix& interference, Console& console) {
  console.get_json().set("interference", view_rows(interference));
  if (interference.rows() < 2) return;
  console.print_line("Expected amplitude of the other sources in each component:");
  const Vector totals = compute_total_interference(interference);
  for (Index k = 0; k < totals.size(); ++k) {
    Index max_index = 0;
    interference.row(k).maxCoeff(&max_index);
    console.print_line(std::format(" {:4}: {:5.1f}%, most from {}", k, 100 * totals[k], max_index));
  }
}

}  // namespace unmix::cli
