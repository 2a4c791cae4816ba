// Utilities for the demo's experiments. Each experiment has two signals, stored as matrix rows.
#pragma once

#include <string>

#include "core/random.h"
#include "report/plot.h"
#include "unmix/measures.h"
#include "unmix/report.h"

namespace unmix::report {

inline constexpr Index kDemoSamples = 5000;

/// Generates random variates with zero mean and unit variance.
class Sampler {
 public:
  explicit Sampler(std::uint64_t seed) : random_(seed) {}

  double sample_uniform();
  double sample_gaussian();
  double sample_laplace();
  /// Returns -a, 0 or a in the ratio 1 : 4 : 1, which has zero excess kurtosis, plus Gaussian
  /// noise.
  double sample_trimodal();

  using Distribution = double (Sampler::*)();
  Matrix sample_signal_pair(Distribution first, Distribution second);

 private:
  double sample_exponential();

  Random random_;
};

struct Experiment {
  Matrix mixing{};
  Matrix sources{};
  Matrix mixtures{};
};

/// Standardises `sources` and mixes them with the matrix {{1, 1}, {0.5, 2}}.
Experiment make_experiment(Matrix sources);

/// Fits with subsampling and glitch screening disabled, as the textbook algorithms do.
Result fit_experiment(const Experiment& experiment, const Execution& execution,
                      Options options = {});

DemoScore compute_score(std::string method, const Experiment& experiment, const Result& result);

/// The principal components of the mixtures, scaled to unit variance.
struct WhitenedMixtures {
  Matrix whitening{};
  Matrix signals{};
};

WhitenedMixtures whiten_mixtures(const Experiment& experiment);

/// Returns the angles from 0 to 180 degrees in steps of 2.
std::vector<double> make_angle_grid();

/// Evaluates `measure` on the projection of `whiten_and_check` onto each angle of
/// `make_angle_grid`.
std::vector<double> measure_projections(const WhitenedMixtures& whitened,
                                        const SignalMeasure& measure);

/// Returns a plot for `measure_projections` curves, with a dashed line at each true source's angle.
Plot make_angle_plot(const Experiment& experiment, const WhitenedMixtures& whitened, Size size,
                     double max_value);

/// Plots about 1250 samples of `signals` on axes from `-axis_limit` to `axis_limit`.
Plot make_scatter_plot(const Matrix& signals, double width, double axis_limit, const Style& style);

/// Draws a line through the origin along each column of `directions`.
void draw_directions(Plot& plot, const Matrix& directions, Style style);

}  // namespace unmix::report
