#include "report/histogram.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "unmix/matrix.h"

namespace unmix::report {
namespace {

constexpr std::size_t kCurvePoints = 160;

std::vector<double> evaluate_fitted_gaussian(Values values, std::vector<double> points) {
  const Eigen::Map<const Eigen::ArrayXd> array(values.data(), std::ssize(values));
  const double mean = array.mean();
  const double variance = (array - mean).square().mean();
  for (double& point : points) {
    point = std::exp(-(point - mean) * (point - mean) / (2 * variance)) /
            std::sqrt(2 * std::numbers::pi * variance);
  }
  return points;
}

}  // namespace

Plot make_histogram(Values values, Size size, const Axis& x, const Density* density) {
  const auto count = static_cast<double>(values.size());
  const double n_bins = std::clamp(std::round(std::sqrt(count)), 10.0, 60.0);
  const double bin_width = (x.high - x.low) / n_bins;
  std::vector<double> heights(static_cast<std::size_t>(n_bins));
  for (const double value : values) {
    const double bin = (value - x.low) / bin_width;
    if (bin >= 0 && bin < n_bins) heights[static_cast<std::size_t>(bin)] += 1 / (count * bin_width);
  }

  const std::vector<double> points = make_linspace(x.low, x.high, kCurvePoints);
  const std::vector<double> gaussian = evaluate_fitted_gaussian(values, points);
  const double y_max = 1.2 * std::max(std::ranges::max(heights), std::ranges::max(gaussian));
  Plot plot("Histogram", size, x, {.low = 0, .high = y_max});
  plot.add_bars(make_linspace(x.low + bin_width / 2, x.high - bin_width / 2, heights.size()),
                heights, bin_width, {.opacity = 0.4});
  plot.add_line(points, gaussian, {.color = Color::grey, .dashed = true});
  if (density == nullptr) return plot;
  std::vector<double> curve = log_density(*density, points);
  for (double& value : curve) value = std::exp(value);
  return plot.add_line(points, curve, {.color = Color::orange});
}

}  // namespace unmix::report
