// Demo sections on the principles of ICA, using the sine and square wave experiment.

#include <algorithm>
#include <cmath>
#include <format>

#include "demo/sections.h"
#include "linalg/linalg.h"
#include "measures/signals.h"
#include "report/histogram.h"
#include "report/page.h"
#include "unmix/measures.h"

namespace unmix::report {
namespace {

constexpr double kQuarterWidth = 243;

Html render_stage_figure(std::string_view title, const Matrix& signals, std::string_view caption) {
  const double axis_limit = 1.15 * signals.cwiseAbs().maxCoeff();
  const Matrix subsample = signals(Eigen::indexing::all, Eigen::seq(0, Eigen::indexing::last, 10));
  const std::vector<double> times = make_linspace(0, 8, subsample.cols());
  Html content;
  for (const Index row : {0, 1}) {
    const Axis time{.high = 8, .kind = row == 0 ? Axis::Kind::hidden : Axis::Kind::linear};
    content += Plot("A signal against time", {kQuarterWidth, row == 0 ? 72.0 : 88.0}, time,
                    {.low = -axis_limit, .high = axis_limit})
                   .add_line(times, get_signal(subsample, row),
                             {.color = row == 0 ? Color::blue : Color::orange})
                   .to_html();
  }
  content +=
      make_scatter_plot(signals, kQuarterWidth, axis_limit, {.color = Color::purple, .width = 3})
          .to_html();
  return render_figure(title, content, caption);
}

Html render_contrast_figure(const Experiment& classic, const WhitenedMixtures& whitened,
                            std::string_view title, const SignalMeasure& measure) {
  const std::vector<double> curve = measure_projections(whitened, measure);
  Plot plot = make_angle_plot(classic, whitened, {340, 170}, std::ranges::max(curve));
  return render_figure(title, plot.add_line(make_angle_grid(), curve, {.width = 2}).to_html());
}

struct SolverRun {
  std::string name;
  Options options;
  Color color;
};

std::vector<SolverRun> make_solver_runs() {
  const Options ascent{.method = Method::gradient,
                       .max_iterations = 1000,
                       .saddle_test = false,
                       .learning_rate = 0.1};
  Options kurtosis_ascent = ascent;
  kurtosis_ascent.contrast = Contrast::kurtosis;
  return {{"gradient, kurtosis", kurtosis_ascent, Color::red},
          {"gradient, log cosh", ascent, Color::orange},
          {"fastica", {.method = Method::fastica}, Color::green},
          {"picard", {.method = Method::picard}, Color::blue}};
}

std::vector<double> extract_history_column(const std::vector<Iteration>& history,
                                           double Iteration::*member) {
  std::vector<double> values(history.size());
  std::ranges::transform(history, values.begin(), member);
  return values;
}

Html render_loss_figure(const SolverRun& run, const Summary& summary) {
  const std::vector<double> losses = extract_history_column(summary.history, &Iteration::loss);
  const auto last = static_cast<double>(losses.size() - 1);
  Plot plot("The loss at each iteration", {kQuarterWidth, 170},
            {.label = "iteration", .high = std::max(last, 1.0), .kind = Axis::Kind::integer},
            fit_axis("", losses));
  plot.add_line(make_linspace(0, last, losses.size()), losses, {.color = run.color, .width = 2});
  return render_figure(
      "Loss: " + run.name, plot.to_html(),
      std::format("{} {} iterations.", summary.converged ? "Converged in" : "Stopped at",
                  summary.n_iterations));
}

Html render_score_table(const std::vector<DemoScore>& scores) {
  std::vector<std::vector<std::string>> rows;
  rows.reserve(scores.size());
  for (const DemoScore& score : scores) {
    rows.push_back({score.method, std::to_string(score.n_iterations),
                    std::format("{:.4f}", score.correlation),
                    std::format("{:.2f}", 100 * score.amari_error)});
  }
  return render_table({"Method", "Iterations", "Correlation", "Amari error × 100"}, rows);
}

}  // namespace

Section make_stages_section(const Experiment& classic, const Result& result) {
  const Matrix recovered = compute_product(result.model.unmixing, classic.mixtures);
  return {
      "The experiment",
      render_paragraph(
          "A sine and a square wave are mixed into two channels. Given those alone, ICA "
          "finds the waves again. Below each pair of traces, one signal is drawn against "
          "the other.") +
          render_columns(
              {render_stage_figure("1. Sources", classic.sources,
                                   "sin 2t and sign sin 3t. One says almost nothing of the other."),
               render_stage_figure("2. Mixtures", classic.mixtures,
                                   "Each channel is a weighted sum of both sources."),
               render_stage_figure("3. Whitened", whiten_mixtures(classic).signals,
                                   "Uncorrelated, but still mixed. A rotation is left to find."),
               render_stage_figure("4. Recovered", recovered,
                                   "The sources again, up to their order and sign.")})};
}

Section make_central_limit_section() {
  Sampler sampler(1);
  std::vector<Html> figures;
  for (const int n_terms : {1, 2, 4, 8}) {
    std::vector<double> sums(8 * kDemoSamples);
    for (double& sum : sums) {
      for (int term = 0; term < n_terms; ++term)
        sum += sampler.sample_uniform() / std::sqrt(n_terms);
    }
    figures.push_back(render_figure(
        n_terms == 1 ? "One uniform source" : std::format("The sum of {}", n_terms),
        make_histogram(sums, {kQuarterWidth, 150}, {.low = -3.6, .high = 3.6}).to_html(),
        std::format("Kurtosis {:.2f}, negentropy {:.3f}.", kurtosis(sums), negentropy(sums))));
  }
  return {"Sums turn Gaussian",
          render_paragraph(
              "A sum of independent signals is closer to the Gaussian (dashed) than they "
              "are. So the least Gaussian combination of the channels is no sum at all, but "
              "one source. Two numbers measure the distance, and are 0 for a Gaussian: the "
              "kurtosis tells how heavy the tails are, and the negentropy how much less "
              "entropy the signal has than a Gaussian of its variance.") +
              render_columns(figures)};
}

Section make_contrasts_section(const Experiment& classic) {
  const WhitenedMixtures whitened = whiten_mixtures(classic);
  std::vector<Html> figures;
  for (const std::string_view name : get_enum_names<Contrast>()) {
    figures.push_back(
        render_contrast_figure(classic, whitened, name, get_negentropy_measure(name)));
  }
  figures.push_back(render_contrast_figure(classic, whitened,
                                           "the negentropy itself, from spacings",
                                           get_negentropy_measure("spacing")));
  const auto middle = figures.begin() + std::ssize(figures) / 2;
  return {"Contrasts",
          render_paragraph(
              "Project the whitened data on each direction, and measure how far the result "
              "is from Gaussian. The negentropy is costly to estimate, so solvers use a "
              "cheap stand-in for it, called a contrast. "
              "Each peaks at the two true sources (dashed).") +
              render_columns({figures.begin(), middle}) + render_columns({middle, figures.end()})};
}

Section make_solvers_section(const Experiment& classic, const Execution& execution,
                             std::vector<DemoScore>& scores) {
  Plot gradients("The gradient at each iteration", {535, 240},
                 {.label = "iteration, counting the start",
                  .low = 1,
                  .high = 1001,
                  .kind = Axis::Kind::logarithmic},
                 {.low = 1e-8, .high = 2, .kind = Axis::Kind::logarithmic});
  std::vector<Html> losses;
  for (const SolverRun& run : make_solver_runs()) {
    const Result result = fit_experiment(classic, execution, run.options);
    scores.push_back(compute_score(run.name, classic, result));
    losses.push_back(render_loss_figure(run, result.summary));
    const std::vector<double> gradient_norms =
        extract_history_column(result.summary.history, &Iteration::gradient);
    gradients.add_line(
        make_linspace(1, static_cast<double>(gradient_norms.size()), gradient_norms.size()),
        gradient_norms, {.color = run.color, .label = run.name, .width = 2});
  }
  const double source_correlation =
      classic.sources.row(0).dot(classic.sources.row(1)) / kDemoSamples;
  const std::string caption = std::format(
      "The Amari error is 0 for a perfect separation. The two waves happen to correlate at {:.3f}. "
      "A method that only rotates the whitened data must "
      "return uncorrelated signals, so it can't reach an error of 0; picard and adaptive are free "
      "of that limit.",
      std::abs(source_correlation));
  return {"Solvers",
          render_paragraph(
              "The textbook climbs a contrast by its gradient, at a learning rate of 0.1 for "
              "up to 1000 steps. FastICA and Picard also use the curvature. All start from "
              "the same random rotation. Picard's loss jumps when it changes its guess of "
              "whether a source is peaked or flat.") +
              render_columns(losses) +
              render_columns(
                  {render_figure("Size of the gradient", gradients.to_html()),
                   render_figure("How close each came", render_score_table(scores), caption)})};
}

}  // namespace unmix::report
