// The report section on component stability and the sweep over component counts.

#include <algorithm>
#include <array>
#include <format>

#include "report/fit/component_plots.h"
#include "report/fit/sections.h"
#include "report/page.h"
#include "unmix/stability.h"

namespace unmix::report {
namespace {

constexpr double kFullWidth = 1118;
constexpr double kHalfWidth = 535;

Html render_stability_index_figure(const Stability& stability, double width) {
  Plot plot = make_threshold_bar_plot(
      "The stability of each component", {width, 230}, {.label = "index"}, stability.index,
      [](double index) { return index >= kMinStabilityIndex; }, {"stable", "unstable"});
  plot.add_horizontal_line(kMinStabilityIndex, {.color = Color::grey, .dashed = true});
  const std::array<std::string_view, 3> resampling_descriptions{
      "random halves of the data, drawn in blocks", "random halves of the rows", "all of the data"};
  return render_figure(
      std::format("{} of {} components are stable", count_stable_components(stability.index),
                  stability.index.size()),
      plot.to_html(),
      std::format("From {} runs with new starts, on {}. The index is 1 for a component "
                  "that every run finds exactly. Read an unstable one as a blend.",
                  stability.n_runs,
                  resampling_descriptions.at(static_cast<std::size_t>(stability.resampling))));
}

Html render_sweep_figure(const std::vector<SweepStep>& sweep, Index n_fitted) {
  std::vector<double> asked;
  std::vector<double> stable;
  for (const SweepStep& step : sweep) {
    asked.push_back(static_cast<double>(step.n_components));
    stable.push_back(static_cast<double>(step.n_stable));
  }
  const SweepStep& best = *std::ranges::max_element(sweep, {}, &SweepStep::n_stable);
  const double max_count = std::max(asked.back(), static_cast<double>(n_fitted));
  const double y_max = 1.2 * static_cast<double>(best.n_stable) + 1;
  Plot plot("Stable components by the number asked for", {kHalfWidth, 230},
            {"components asked for", 0, 1.04 * max_count, Axis::Kind::integer},
            {"stable", 0, y_max, Axis::Kind::integer});
  const std::array diagonal{0.0, max_count};
  plot.add_line(diagonal, diagonal, {.color = Color::grey, .label = "all stable", .dashed = true})
      .add_vertical_line(static_cast<double>(n_fitted),
                         {.color = Color::green, .label = "this fit"})
      .add_line(asked, stable)
      .add_points(asked, stable, {.width = 7});
  return render_figure(
      "How many to ask for", plot.to_html(),
      std::format("Up to {} components are stable, which takes a fit of {}. Where the "
                  "curve levels off, further components add only noise.",
                  best.n_stable, best.n_components));
}

}  // namespace

Section make_stability_section(const Result& result) {
  const bool has_runs = result.stability.n_runs > 0;
  if (result.sweep.empty())
    return {"Stability", render_stability_index_figure(result.stability, kFullWidth)};
  const Html sweep = render_sweep_figure(result.sweep, result.model.n_components());
  return {"Stability",
          has_runs
              ? render_columns({render_stability_index_figure(result.stability, kHalfWidth), sweep})
              : render_columns({sweep, {}})};
}

}  // namespace unmix::report
