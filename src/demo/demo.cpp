
#include <cmath>
#include <format>

#include "demo/sections.h"
#include "report/page.h"

namespace unmix {
namespace {

report::Experiment make_classic_experiment() {
  const std::vector<double> times = report::make_linspace(0, 8, report::kDemoSamples);
  Matrix sources(2, report::kDemoSamples);
  for (Index sample = 0; sample < sources.cols(); ++sample) {
    sources(0, sample) = std::sin(2 * times[sample]);
    sources(1, sample) = std::sin(3 * times[sample]);
  }
  sources.row(1) = sources.row(1).cwiseSign();
  return report::make_experiment(sources);
}

}  // namespace

Demo run_demo(const Execution& execution) {
  using namespace report;
  const Experiment classic = make_classic_experiment();
  const Result result = fit_experiment(classic, execution);
  Demo demo{.scores = {compute_score("adaptive (the default)", classic, result)}};
  demo.page = render_page(
      {.kind = "Demo",
       .title = "Unmixing two signals, and why it works",
       .introduction = std::format(
           "Independent component analysis separates mixed signals without knowing how they were "
           "mixed. Here it recovers both with a correlation of {:.4f}. Every curve and number on "
           "this page was computed by this run.",
           demo.scores.front().correlation),
       .sections = {make_stages_section(classic, result), make_central_limit_section(),
                    make_contrasts_section(classic),
                    make_solvers_section(classic, execution, demo.scores),
                    make_outlier_section(execution), make_zero_kurtosis_section(execution),
                    make_gaussians_section(execution)}});
  return demo;
}

}  // namespace unmix
