// Demo sections on failure modes: an outlier, zero kurtosis and Gaussian sources.

#include <algorithm>
#include <array>
#include <format>

#include "demo/sections.h"
#include "linalg/linalg.h"
#include "measures/signals.h"
#include "report/histogram.h"
#include "report/page.h"
#include "unmix/measures.h"

namespace unmix::report {
namespace {

constexpr Size kThirdColumnSize{340, 300};
const Style kScatterStyle{.color = Color::grey, .width = 2.5, .opacity = 0.7};

std::vector<double> compute_contrast_curve(const WhitenedMixtures& whitened, Contrast contrast) {
  return measure_projections(whitened, [&](Values values) { return negentropy(values, contrast); });
}

Result fit_with_contrast(const Experiment& experiment, Contrast contrast,
                         const Execution& execution) {
  return fit_experiment(experiment, execution, {.method = Method::picard_o, .contrast = contrast});
}

std::string format_correlation_caption(const Experiment& experiment, const Result& result) {
  return std::format("Its fit correlates with the sources at {:.3f}.",
                     compute_score("", experiment, result).correlation);
}

struct ContrastSeries {
  const char* name;
  Contrast contrast;
  Color color;
};

constexpr std::array kContrastSeries{ContrastSeries{"kurtosis", Contrast::kurtosis, Color::red},
                                     ContrastSeries{"log cosh", Contrast::logcosh, Color::blue}};

}  // namespace

Section make_outlier_section(const Execution& execution) {
  constexpr double kDistance = 15;
  const Experiment clean = make_experiment(
      Sampler(2).sample_signal_pair(&Sampler::sample_laplace, &Sampler::sample_laplace));
  Experiment contaminated = clean;
  contaminated.mixtures.col(0) =
      kDistance * (clean.mixing.col(0) * 0.8 + clean.mixing.col(1) * 0.6);
  const WhitenedMixtures whitened_clean = whiten_mixtures(clean);
  const WhitenedMixtures whitened_contaminated = whiten_mixtures(contaminated);

  Plot scatter = make_scatter_plot(whitened_contaminated.signals, kThirdColumnSize.width, kDistance,
                                   kScatterStyle);
  std::vector<Html> figures(1);
  for (const ContrastSeries& series : kContrastSeries) {
    const Result result = fit_with_contrast(contaminated, series.contrast, execution);
    draw_directions(scatter, compute_product(whitened_contaminated.whitening, result.model.mixing),
                    {.color = series.color, .label = series.name});
    const std::vector<double> clean_curve = compute_contrast_curve(whitened_clean, series.contrast);
    const std::vector<double> contaminated_curve =
        compute_contrast_curve(whitened_contaminated, series.contrast);
    const double max_value =
        std::max(std::ranges::max(clean_curve), std::ranges::max(contaminated_curve));
    Plot plot = make_angle_plot(clean, whitened_clean,
                                {kThirdColumnSize.width, kThirdColumnSize.width - 12}, max_value);
    plot.add_line(make_angle_grid(), clean_curve,
                  {.color = Color::grey, .label = "without the outlier", .width = 2})
        .add_line(make_angle_grid(), contaminated_curve,
                  {.color = series.color, .label = "with it", .width = 2});
    figures.push_back(render_figure(std::format("By {}", series.name), plot.to_html(),
                                    format_correlation_caption(clean, result)));
  }
  const std::array x{whitened_contaminated.signals(0, 0)};
  const std::array y{whitened_contaminated.signals(1, 0)};
  scatter.add_points(x, y, {.color = Color::orange, .width = 9})
      .add_annotation(x[0] - 2.5, y[0] - 2, "outlier", Color::orange);
  figures[0] = render_figure("The directions found", scatter.to_html(), "The whitened data.");
  return {
      "One outlier",
      render_paragraph(std::format(
          "Two Laplace sources, with one of the {} samples moved {} standard deviations out. "
          "Kurtosis takes the fourth power of each value, so that one sample decides its answer. "
          "Log cosh grows only linearly, and keeps its peaks at the sources (dashed).",
          kDemoSamples, kDistance)) +
          render_columns(figures)};
}

Section make_zero_kurtosis_section(const Execution& execution) {
  const Experiment experiment = make_experiment(
      Sampler(3).sample_signal_pair(&Sampler::sample_trimodal, &Sampler::sample_gaussian));
  const WhitenedMixtures whitened = whiten_mixtures(experiment);
  const Values source = get_signal(experiment.sources, 0);
  const Size size{kThirdColumnSize.width, 200};
  std::vector<Html> figures{render_figure(
      "The source", make_histogram(source, size, {.low = -3.2, .high = 3.2}).to_html(),
      std::format("Kurtosis {:.2f}, negentropy {:.2f}.", kurtosis(source), negentropy(source)))};
  const double max_value = std::ranges::max(compute_contrast_curve(whitened, Contrast::logcosh));
  for (const ContrastSeries& series : kContrastSeries) {
    Plot plot = make_angle_plot(experiment, whitened, size, max_value);
    plot.add_line(make_angle_grid(), compute_contrast_curve(whitened, series.contrast),
                  {.color = series.color, .width = 2});
    figures.push_back(
        render_figure(std::format("By {}", series.name), plot.to_html(),
                      format_correlation_caption(
                          experiment, fit_with_contrast(experiment, series.contrast, execution))));
  }
  return {"Zero kurtosis",
          render_paragraph(
              "This source is far from Gaussian, yet has a Gaussian's fourth moment. Mixed "
              "with Gaussian noise, it leaves kurtosis nothing to climb. Each contrast is "
              "blind to some distribution, which is why the default method learns each "
              "source's density instead.") +
              render_columns(figures)};
}

Section make_gaussians_section(const Execution& execution) {
  constexpr int kRepeats = 8;
  Sampler sampler(4);
  std::vector<Html> figures;
  std::vector<std::vector<double>> curves;
  Experiment experiment;
  WhitenedMixtures whitened;
  for (const Sampler::Distribution distribution :
       {&Sampler::sample_laplace, &Sampler::sample_gaussian}) {
    const bool is_gaussian = distribution == &Sampler::sample_gaussian;
    experiment = make_experiment(sampler.sample_signal_pair(distribution, distribution));
    whitened = whiten_mixtures(experiment);
    curves.push_back(compute_contrast_curve(whitened, Contrast::logcosh));
    Plot scatter = make_scatter_plot(whitened.signals, kThirdColumnSize.width, 5, kScatterStyle);
    int n_flagged = 0;
    for (int repeat = 0; repeat < kRepeats; ++repeat) {
      const Result result =
          fit_with_contrast(make_experiment(sampler.sample_signal_pair(distribution, distribution)),
                            Contrast::logcosh, execution);
      draw_directions(
          scatter, compute_product(whitened.whitening, result.model.mixing),
          {.color = is_gaussian ? Color::red : Color::blue, .width = 1, .opacity = 0.7});
      n_flagged += result.diagnostics.gaussian_components.size() == 2 ? 1 : 0;
    }
    figures.push_back(render_figure(
        is_gaussian ? "Two Gaussian sources" : "Two Laplace sources", scatter.to_html(),
        std::format("The directions found in {} fresh draws. unmix warned of "
                    "Gaussian sources in {} of them.",
                    kRepeats, n_flagged)));
  }
  Plot plot = make_angle_plot(experiment, whitened, kThirdColumnSize, std::ranges::max(curves[0]));
  plot.add_line(make_angle_grid(), curves[0],
                {.color = Color::blue, .label = "Laplace", .width = 2})
      .add_line(make_angle_grid(), curves[1],
                {.color = Color::red, .label = "Gaussian", .width = 2});
  figures.push_back(
      render_figure("By log cosh", plot.to_html(), "The Gaussian pair has no peak to find."));
  return {"Two Gaussians",
          render_paragraph(
              "Whitened Gaussian sources look the same from every direction, so no method "
              "can separate them. A fit still returns an answer, set by chance; unmix tests "
              "every fit for this, and says so.") +
              render_columns(figures)};
}

}  // namespace unmix::report
