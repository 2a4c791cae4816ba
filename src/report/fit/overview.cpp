// The report sections on findings, convergence and explained variance.

#include <algorithm>
#include <numeric>

#include "report/fit/component_plots.h"
#include "report/fit/sections.h"
#include "report/page.h"

namespace unmix::report {
namespace {

constexpr Size kOverviewSize{340, 200};

/// Plots `member` of each iteration after the warm-up: grey on a subsample, blue on all samples.
/// The y axis also spans `range_values`.
Plot make_history_plot(const Summary& summary, double Iteration::*member, Axis::Kind kind,
                       std::vector<double> range_values = {}) {
  const Index first = std::clamp<Index>(summary.n_warm_up, 0, std::ssize(summary.history) - 1);
  std::vector<double> steps;
  std::vector<double> all;
  std::vector<double> on_all_samples;
  for (Index step = first; step < std::ssize(summary.history); ++step) {
    const Iteration& iteration = summary.history[step];
    steps.push_back(static_cast<double>(step));
    all.push_back(iteration.*member);
    on_all_samples.push_back(iteration.n_samples < summary.n_samples ? NAN : iteration.*member);
  }
  range_values.insert(range_values.end(), all.begin(), all.end());
  Plot plot("The history of the fit", kOverviewSize,
            fit_axis("iteration", steps, Axis::Kind::integer), fit_axis("", range_values, kind));
  if (summary.history[first].n_samples < summary.n_samples) {
    plot.add_line(steps, all, {.color = Color::grey, .label = "subsample"});
  }
  plot.add_line(steps, on_all_samples, {.label = "all samples", .width = 2.5});
  // Mark the last point, so that a history of one iteration is visible.
  plot.add_points(Values(steps).last(1), Values(all).last(1), {.width = 7});
  return plot;
}

Html render_gradient_figure(const Summary& summary) {
  Plot plot = make_history_plot(summary, &Iteration::gradient, Axis::Kind::logarithmic,
                                {summary.tolerance});
  plot.add_horizontal_line(summary.tolerance,
                           {.color = Color::green, .label = "tolerance", .dashed = true});
  std::string caption = describe_termination(summary);
  if (summary.n_warm_up > 0) caption += " The iterations that found a rough start are not drawn.";
  return render_figure("Convergence", plot.to_html(), caption);
}

Html render_loss_history_figure(const Summary& summary) {
  return render_figure(
      "Loss", make_history_plot(summary, &Iteration::loss, Axis::Kind::linear).to_html(),
      "What the solver lowers. It can jump when the fit takes more samples, changes its "
      "densities, or separates a pair that was still mixed.");
}

Html render_variance_figure(const Model& model) {
  const Vector percent = 100 * model.explained_variance_ratio;
  const Values shares(percent.data(), percent.size());
  const std::vector<double> positions = make_index_values(shares.size());
  std::vector<double> running(shares.size());
  std::partial_sum(shares.begin(), shares.end(), running.begin());
  Plot plot("The variance that each component explains", kOverviewSize,
            make_component_axis(percent.size()),
            {.label = "%", .high = 1.04 * std::max(100.0, running.back())});
  plot.add_bars(positions, shares, 0.8, {.label = "each"})
      .add_line(positions, running, {.color = Color::orange, .label = "running sum"});
  return render_figure(
      "Explained variance", plot.to_html(),
      "The share of the channels' variance in each component. Components that correlate "
      "a little need not add up to exactly 100%.");
}

}  // namespace

Section make_findings_section(const ReportContext& context) {
  Html body;
  for (const Finding& finding : context.result.findings) {
    if (!finding.is_suggestion()) body += render_notice(Severity::warning, finding.message);
  }
  for (const std::string& warning : context.options.warnings)
    body += render_notice(Severity::warning, warning);
  if (body.markup.empty()) {
    body = render_notice(Severity::success,
                         "The fit converged, and the checks of the data found nothing wrong.");
  }
  for (const Finding& finding : context.result.findings) {
    if (finding.is_suggestion()) body += render_notice(Severity::note, finding.message);
  }
  for (const std::string& note : context.options.notes) body += render_notice(Severity::note, note);
  return {"Findings", body};
}

Section make_fit_section(const Result& result) {
  if (result.summary.history.empty())
    return {"The fit", render_columns({render_variance_figure(result.model), {}})};
  return {"The fit", render_columns({render_gradient_figure(result.summary),
                                     render_loss_history_figure(result.summary),
                                     render_variance_figure(result.model)})};
}

}  // namespace unmix::report
