#include "demo/experiment.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "linalg/linalg.h"
#include "measures/signals.h"
#include "measures/standardised.h"
#include "unmix/measures.h"

namespace unmix::report {
namespace {

constexpr double kDegree = std::numbers::pi / 180;

Matrix standardise_rows(Matrix signals) {
  for (Index row = 0; row < signals.rows(); ++row) {
    std::ranges::copy(StandardisedSignal(get_signal(signals, row)).copy_values(),
                      signals.row(row).data());
  }
  return signals;
}

}  // namespace

double Sampler::sample_exponential() { return -std::log1p(-random_.draw_uniform()); }

double Sampler::sample_uniform() { return random_.draw_signed_uniform() * std::numbers::sqrt3; }

double Sampler::sample_gaussian() {
  const double radius = std::sqrt(2 * sample_exponential());
  return radius * std::cos(2 * std::numbers::pi * random_.draw_uniform());
}

double Sampler::sample_laplace() {
  const double magnitude = sample_exponential() / std::numbers::sqrt2;
  return std::copysign(magnitude, random_.draw_signed_uniform());
}

double Sampler::sample_trimodal() {
  constexpr double kNoise = 0.2;
  const Index outcome = random_.draw_index(6);
  const double peak = outcome == 0 ? -1 : outcome == 1 ? 1 : 0;
  return peak * std::sqrt(3 * (1 - kNoise * kNoise)) + kNoise * sample_gaussian();
}

Matrix Sampler::sample_signal_pair(Distribution first, Distribution second) {
  Matrix signals(2, kDemoSamples);
  for (double& value : signals.row(0)) value = (this->*first)();
  for (double& value : signals.row(1)) value = (this->*second)();
  return signals;
}

Experiment make_experiment(Matrix sources) {
  Experiment experiment{.mixing = Matrix{{1, 1}, {0.5, 2}},
                        .sources = standardise_rows(std::move(sources))};
  experiment.mixtures = compute_product(experiment.mixing, experiment.sources);
  return experiment;
}

Result fit_experiment(const Experiment& experiment, const Execution& execution, Options options) {
  options.execution = execution;
  options.subsample = false;
  options.preparation.screen_glitches = false;
  return fit(*as_recording(experiment.mixtures), options);
}

DemoScore compute_score(std::string method, const Experiment& experiment, const Result& result) {
  const Matrix gain = compute_product(result.model.unmixing, experiment.mixing);
  const Matrix estimates = standardise_rows(compute_product(gain, experiment.sources));
  const Matrix correlations =
      compute_product_transposed(estimates, experiment.sources).cwiseAbs() / kDemoSamples;
  return {.method = std::move(method),
          .correlation = std::max(std::min(correlations(0, 0), correlations(1, 1)),
                                  std::min(correlations(0, 1), correlations(1, 0))),
          .amari_error = amari_error(result.model.unmixing, experiment.mixing),
          .n_iterations = result.summary.n_iterations};
}

WhitenedMixtures whiten_mixtures(const Experiment& experiment) {
  const Whitening pca = whiten(*as_recording(experiment.mixtures),
                               {.basis = WhiteningBasis::pca, .screen_glitches = false})
                            .whitening;
  return {pca.whitening, compute_product(pca.whitening, experiment.mixtures.colwise() - pca.mean)};
}

std::vector<double> make_angle_grid() { return make_linspace(0, 180, 91); }

std::vector<double> measure_projections(const WhitenedMixtures& whitened,
                                        const SignalMeasure& measure) {
  std::vector<double> curve = make_angle_grid();
  for (double& value : curve) {
    const Matrix projection = std::cos(value * kDegree) * whitened.signals.row(0) +
                              std::sin(value * kDegree) * whitened.signals.row(1);
    value = measure(get_signal(projection, 0));
  }
  return curve;
}

Plot make_angle_plot(const Experiment& experiment, const WhitenedMixtures& whitened, Size size,
                     double max_value) {
  Axis angle{.label = "direction", .low = 0, .high = 180};
  for (const int tick : {0, 45, 90, 135, 180}) {
    angle.ticks.push_back({static_cast<double>(tick), std::to_string(tick) + "°"});
  }
  Plot plot("A measure against the direction", size, angle, {.low = 0, .high = 1.08 * max_value});
  const Matrix true_unmixing =
      invert_matrix(compute_product(whitened.whitening, experiment.mixing));
  for (const auto row : true_unmixing.rowwise()) {
    plot.add_vertical_line(std::fmod(std::atan2(row[1], row[0]) / kDegree + 180, 180),
                           {.color = Color::grey, .width = 1.2, .dashed = true});
  }
  return plot;
}

Plot make_scatter_plot(const Matrix& signals, double width, double axis_limit, const Style& style) {
  // Skip sample 0, where the square wave is 0 and would appear as an isolated point.
  const Matrix subsample =
      signals(Eigen::indexing::all, Eigen::seq(1, Eigen::indexing::last, kDemoSamples / 1250));
  const Axis axis{.low = -axis_limit, .high = axis_limit};
  // The margins differ by 12 pixels, so this height makes the area square.
  return Plot("One signal against the other", {width, width - 12}, axis, axis)
      .add_points(get_signal(subsample, 0), get_signal(subsample, 1), style);
}

void draw_directions(Plot& plot, const Matrix& directions, Style style) {
  for (const auto direction : directions.colwise()) {
    const Vector endpoint = 100 * direction.normalized();
    plot.add_line(std::array{-endpoint[0], endpoint[0]}, std::array{-endpoint[1], endpoint[1]},
                  style);
    style.label.clear();
  }
}

}  // namespace unmix::report
