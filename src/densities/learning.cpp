#include "densities/learning.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/scores.h"
#include "kernels/sort.h"
#include "kernels/spline_bins.h"
#include "linalg/banded.h"

namespace unmix {
namespace {

using kernels::kBinsPerPiece;
using kernels::kSplinePieces;
using kernels::kSplines;

// Tied values would make the likelihood unbounded, so a source of unit variance is smoothed with a
// kernel of this width.
constexpr double kMinKernelWidth = 0.0025;
constexpr double kMinWarpWidth = 0.01;  // For a sparse source, whose quartiles coincide.
constexpr double kMargin = 0.08;  // Fraction of the range added at each end, to fit a sharp edge.
constexpr double kMaxSmoothing = 2e4;
constexpr double kMinSmoothing = 0.01;
constexpr double kSmoothingStep = 5;
// In nats of log-likelihood. The penalty per degree of freedom lies between AIC's and BIC's.
constexpr double kDegreeOfFreedomPenalty = 1.5;
constexpr double kNegligibleGain = 0.5;

using Bins = Eigen::Array<double, kHistogramBins, 1, Eigen::DontAlign>;
using Information = BandedMatrix<kSplines>;
using Coefficients = Information::Column;

kernels::BinTable to_bin_table(const Bins& values) {
  kernels::BinTable table;
  for (int bin = 0; bin < kHistogramBins; ++bin) {
    table[bin % kBinsPerPiece][bin / kBinsPerPiece] = values[bin];
  }
  return table;
}

/// Third differences, which do not penalise a parabola, plus a small weight of second differences
/// to regularise empty tails.
Information make_roughness_penalty() {
  Information penalty;
  penalty.bands.setZero();
  const auto add_stencil = [&](std::initializer_list<double> stencil, double weight) {
    const int width = static_cast<int>(stencil.size());
    for (int first = 0; first + width <= kSplines; ++first) {
      for (int k = 0; k < width; ++k) {
        for (int l = k; l < width; ++l)
          penalty.bands(first + k, l - k) += weight * data(stencil)[k] * data(stencil)[l];
      }
    }
  };
  add_stencil({-1, 3, -3, 1}, 1);
  add_stencil({1, -2, 1}, 1e-3);
  return penalty;
}

Bins smooth_histogram(const Bins& counts, double deviation) {
  if (deviation < 0.25) return counts;
  const int radius = std::min(static_cast<int>(4 * deviation) + 1, kHistogramBins - 1);
  Bins result = Bins::Zero();
  for (int shift = 0; shift <= radius; ++shift) {
    const double weight = std::exp(-shift * shift / (2 * deviation * deviation));
    const int overlap = kHistogramBins - shift;
    result.head(overlap) += weight * counts.tail(overlap);
    if (shift > 0) result.tail(overlap) += weight * counts.head(overlap);
  }
  return result * (counts.sum() / result.sum());
}

/// counts ~ Poisson(exposures exp(spline)), by Newton's method.
class PoissonFit {
 public:
  /// `start` is normalised to the total of `counts`.
  PoissonFit(const Bins& counts, const Bins& exposures, const Coefficients& start)
      : totals_(kernels::sum_over_bins(to_bin_table(counts)).totals.data()),
        exposures_(to_bin_table(exposures)),
        state_(compute_state(normalise_coefficients(start))) {}

  /// Shifts `coefficients` so that the expected and observed counts have the same sum.
  [[nodiscard]] Coefficients normalise_coefficients(const Coefficients& coefficients) const {
    return coefficients.array() +
           std::log(totals_.sum() / compute_state(coefficients).get_expected_counts().sum());
  }

  /// Replaces the current state if `coefficients` have a higher likelihood.
  void try_warm_start(const Coefficients& coefficients) {
    if (const State other = compute_state(coefficients); other.likelihood > state_.likelihood)
      state_ = other;
  }

  /// Refits with `smoothing`, starting from the last fit. Returns the degrees of freedom.
  double refit(double smoothing) {
    constexpr int kMaxSteps = 25;
    static const Information kRoughness = make_roughness_penalty();
    const Information penalty{smoothing * kRoughness.bands};
    for (int n_steps = 0;; ++n_steps) {
      const Information information = state_.get_information();
      Information system{information.bands + penalty.bands};
      system.factorise();
      const Coefficients penalty_gradient = penalty.multiply_vector(state_.coefficients);
      const Coefficients gradient = totals_ - state_.get_expected_counts() - penalty_gradient;
      const Coefficients step = system.solve(gradient);
      run_line_search(step, penalty_gradient.dot(step), step.dot(penalty.multiply_vector(step)));
      if (!(gradient.dot(step) > kNegligibleGain) || n_steps == kMaxSteps) {
        return system.compute_solution_trace(information);
      }
    }
  }

  /// Whether the counts differ from the fit by more than noise, at the scale of the knots.
  [[nodiscard]] bool has_residual_structure() const {
    constexpr double kSquaredSpline = 0.48;  // The integral of a B-spline's square.
    const auto expected = state_.get_expected_counts().array();
    return ((totals_.array() - expected).square() / (kSquaredSpline * expected + 0.5)).sum() >
           kSplinePieces;
  }

  [[nodiscard]] const Coefficients& get_coefficients() const { return state_.coefficients; }
  [[nodiscard]] double get_likelihood() const { return state_.likelihood; }

 private:
  struct State {
    Coefficients coefficients;
    kernels::SplineSums sums;
    double likelihood = 0;

    /// One count per B-spline. The B-splines sum to 1, so the total equals that of all bins.
    [[nodiscard]] Eigen::Map<const Coefficients> get_expected_counts() const {
      return Eigen::Map<const Coefficients>(sums.totals.data());
    }
    [[nodiscard]] Information get_information() const {
      return {decltype(Information::bands)(sums.overlaps[0].data())};
    }
  };

  [[nodiscard]] State compute_state(const Coefficients& coefficients) const {
    State state{coefficients, kernels::sum_expected_counts(exposures_, coefficients.data())};
    state.likelihood = totals_.dot(coefficients) - state.get_expected_counts().sum();
    return state;
  }

  /// Halves `step` until the likelihood increases more than the penalty, whose directional
  /// derivatives are `penalty_slope` and `penalty_curvature`.
  void run_line_search(const Coefficients& step, double penalty_slope, double penalty_curvature) {
    for (double step_fraction = 1; step_fraction > 1e-4; step_fraction /= 2) {
      const State trial = compute_state(state_.coefficients + step_fraction * step);
      const double penalty_change =
          step_fraction * (penalty_slope + step_fraction * penalty_curvature / 2);
      if (trial.likelihood - state_.likelihood >= penalty_change) {
        state_ = trial;
        return;
      }
    }
  }

  Coefficients totals_;
  kernels::BinTable exposures_;
  State state_;
};

/// A density with the histogram's mean and variance in the warped variable, and exponential tails.
Coefficients compute_initial_coefficients(const Bins& counts) {
  const Bins bin_centres = (Bins::LinSpaced(0, kHistogramBins - 1) + 0.5) / kBinsPerPiece;
  const double mean = (counts * bin_centres).sum() / counts.sum();
  const double variance = (counts * (bin_centres - mean).square()).sum() / counts.sum() + 0.1;
  const Coefficients knots = Coefficients::LinSpaced(-1, kSplinePieces + 1);
  return -2 * (1 + (knots.array() - mean).square() / (2 * variance)).sqrt();
}

}  // namespace

Spline compute_knots(std::span<double> sample_values, double min_value, double max_value) {
  kernels::sort_values(sample_values);
  const double lower = sample_values[sample_values.size() / 4];
  const double upper = sample_values[sample_values.size() - 1 - sample_values.size() / 4];
  Spline knots{.centre = (lower + upper) / 2,
               .width = std::max(1.5 * (upper - lower), kMinWarpWidth)};
  knots.low = std::asinh((min_value - knots.centre) / knots.width);
  knots.high = std::asinh((max_value - knots.centre) / knots.width);
  const double margin = kMargin * std::max(knots.high - knots.low, 1e-3);
  knots.low -= margin;
  knots.high += margin;
  return knots;
}

Warp make_histogram_warp(const Spline& knots) {
  const double bin_width = (knots.high - knots.low) / kHistogramBins;
  return {knots.centre, knots.width, knots.low + bin_width / 2, 1 / bin_width};
}

LearnedSpline fit_spline(Spline knots, std::span<const double> counts,
                         const LearnedSpline* previous_fit) {
  const double step = (knots.high - knots.low) / kHistogramBins;
  const Bins smoothed_counts = smooth_histogram(Eigen::Map<const Bins>(counts.data()),
                                                kMinKernelWidth / (knots.width * step));
  const double n_samples = smoothed_counts.sum();
  const Bins exponentials = Bins::LinSpaced(knots.low + step / 2, knots.high - step / 2).exp();
  const Bins exposures =
      n_samples * knots.width * step * (exponentials + exponentials.inverse()) / 2;

  // Iterates over decreasing `smoothing`. The fits are averaged, weighted by their information
  // criterion, because selecting one would be discontinuous in the source.
  PoissonFit fit(smoothed_counts, exposures, compute_initial_coefficients(smoothed_counts));
  double smoothing = kMaxSmoothing;
  if (previous_fit != nullptr) {
    fit.try_warm_start(Eigen::Map<const Coefficients>(previous_fit->spline.coefficients.data()));
    smoothing = std::min(smoothing, kSmoothingStep * previous_fit->smoothing);
  }
  double best_smoothing = smoothing;
  Coefficients weighted_coefficients = Coefficients::Zero();
  double total_weight = 0;
  double min_cost = std::numeric_limits<double>::infinity();
  for (; smoothing > kMinSmoothing; smoothing /= kSmoothingStep) {
    const double degrees_of_freedom = fit.refit(smoothing);
    const double cost = kDegreeOfFreedomPenalty * degrees_of_freedom - fit.get_likelihood();
    if (!std::isfinite(cost)) break;
    const double decay = std::exp(std::min(cost - min_cost, 0.0));
    const double weight = std::exp(std::min(min_cost - cost, 0.0));
    weighted_coefficients = decay * weighted_coefficients + weight * fit.get_coefficients();
    total_weight = decay * total_weight + weight;
    if (cost < min_cost) best_smoothing = smoothing;
    min_cost = std::min(min_cost, cost);
    if (cost > min_cost + 1 && !fit.has_residual_structure()) break;
  }
  weighted_coefficients = fit.normalise_coefficients(
      total_weight > 0 ? Coefficients(weighted_coefficients / total_weight)
                       : compute_initial_coefficients(smoothed_counts));
  knots.coefficients.assign(weighted_coefficients.begin(), weighted_coefficients.end());
  return {std::move(knots), min_cost / n_samples - 1, best_smoothing};
}

Density learn_density(std::span<const double> values) {
  const Eigen::Map<const Vector> all(values.data(), std::ssize(values));
  if (values.empty() || !all.allFinite() || all.minCoeff() == all.maxCoeff()) {
    throw InputError("density estimation requires finite values that are not all equal");
  }
  const double scale =
      (all.array() - all.mean()).matrix().stableNorm() / std::sqrt(static_cast<double>(all.size()));
  Vector padded = Vector::Zero(round_up(all.size(), kPanel));
  padded.head(all.size()) = all / scale;
  const std::span<double> standard(padded.data(), values.size());
  Spline knots = compute_knots(standard, all.minCoeff() / scale, all.maxCoeff() / scale);
  std::array<double, kHistogramBins> counts{};
  kernels::add_histogram(make_histogram_warp(knots), standard, counts);
  return {.family = Density::Family::learned,
          .scale = scale,
          .spline = fit_spline(std::move(knots), counts).spline};
}

}  // namespace unmix
