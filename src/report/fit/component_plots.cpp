#include "report/fit/component_plots.h"

#include <algorithm>
#include <cmath>

#include "kernels/sort.h"
#include "measures/signals.h"
#include "report/histogram.h"

namespace unmix::report {
namespace {

constexpr double kPlotHeight = 168;
constexpr Size kTraceSize{470, kPlotHeight / 2};
constexpr Size kSpectrumSize{250, kPlotHeight};
constexpr Size kHistogramSize{210, kPlotHeight};
constexpr Size kWeightsSize{160, kPlotHeight - 20};
constexpr Index kMaxNamedBars = 12;

/// An axis from sample `first` to `last`, in seconds or minutes if `rate` is positive. The unit is
/// appended to the last tick, which saves one line per card.
Axis make_time_axis(Index first, Index last, double rate) {
  const bool minutes = rate > 0 && static_cast<double>(last - first) > 1200 * rate;
  const double unit = rate > 0 ? rate * (minutes ? 60 : 1) : 1;
  Axis axis{.low = first / unit,
            .high = std::max(last, first + 1) / unit,
            .kind = rate > 0 ? Axis::Kind::linear : Axis::Kind::integer};
  axis.ticks = axis.choose_ticks(8);
  if (rate > 0 && !axis.ticks.empty()) axis.ticks.back().text += minutes ? " min" : " s";
  return axis;
}

Axis make_value_axis(Values minima, Values maxima) {
  std::vector<double> all(minima.begin(), minima.end());
  all.insert(all.end(), maxima.begin(), maxima.end());
  return fit_axis("", all);
}

struct Curve {
  std::vector<double> x{};
  std::vector<double> y{};
};

/// Keeps the minimum and maximum of each of `n_groups` groups, in input order, to preserve peaks.
Curve decimate_curve(Curve curve, std::size_t n_groups) {
  const auto& [x, y] = curve;
  if (y.size() <= 2 * n_groups) return curve;
  Curve decimated;
  for (std::size_t group = 0; group < n_groups; ++group) {
    const auto [minimum, maximum] = std::minmax_element(
        y.data() + group * y.size() / n_groups, y.data() + (group + 1) * y.size() / n_groups);
    for (const double* value : {std::min(minimum, maximum), std::max(minimum, maximum)}) {
      decimated.x.push_back(x[value - y.data()]);
      decimated.y.push_back(*value);
    }
  }
  return decimated;
}

/// Replaces the values that fail `predicate` with 0, for which no bar is drawn.
std::vector<double> mask_values(Values values, const std::function<bool(double)>& predicate) {
  std::vector<double> masked(values.begin(), values.end());
  std::ranges::replace_if(masked, std::not_fn(predicate), 0);
  return masked;
}

constexpr std::string_view kWeightsDescription = "The weight on each channel";
const Axis kWeightAxis{.low = -1.05, .high = 1.05, .ticks = {{-1, "−1"}, {0, "0"}, {1, "1"}}};
const Style kPositiveBar{.color = Color::red, .opacity = 0.85};
const Style kNegativeBar{.color = Color::blue, .opacity = 0.85};

bool is_positive(double weight) { return weight > 0; }
bool is_negative(double weight) { return weight < 0; }

Html render_named_weights(Values weights, const std::vector<std::string>& names) {
  const std::vector<double> positions = make_index_values(weights.size());
  Axis channel{.low = positions.back() + 0.6, .high = -0.6};
  for (std::size_t i = 0; i < names.size(); ++i) {
    channel.ticks.push_back({positions[i], truncate_label(names[i], 10)});
  }
  return Plot(std::string(kWeightsDescription), {kWeightsSize.width, kPlotHeight}, kWeightAxis,
              channel)
      .add_horizontal_bars(mask_values(weights, is_positive), positions, 0.7, kPositiveBar)
      .add_horizontal_bars(mask_values(weights, is_negative), positions, 0.7, kNegativeBar)
      .to_html();
}

/// With more channels than pixels, only the extrema of each group of channels are drawn.
Html render_indexed_weights(Values weights) {
  constexpr std::size_t kGroupCount = 75;
  const auto count = static_cast<double>(weights.size());
  const auto [x, y] = decimate_curve(
      {make_index_values(weights.size()), {weights.begin(), weights.end()}}, kGroupCount);
  const double width = std::max(0.8, count / (2 * kGroupCount));
  const Axis channel{"channel", -0.5 - count / 100, 1.01 * count - 0.5, Axis::Kind::integer};
  return Plot(std::string(kWeightsDescription), kWeightsSize, channel, kWeightAxis)
      .add_bars(x, mask_values(y, is_positive), width, kPositiveBar)
      .add_bars(x, mask_values(y, is_negative), width, kNegativeBar)
      .to_html();
}

}  // namespace

Html render_trace_plots(const ComponentStatistics& statistics, Index component,
                        const RecordingInfo& info) {
  const Values minima = get_signal(statistics.minima, component);
  const Values maxima = get_signal(statistics.maxima, component);
  const Axis overview_axis = make_time_axis(0, info.n_samples - 1, info.sampling_rate);
  const Axis values = make_value_axis(minima, maxima);
  Plot overview("The whole source", kTraceSize, overview_axis, values);

  const PeakWindow& peak = statistics.peaks[component];
  const Index last = peak.first + std::ssize(peak.values) - 1;
  const Axis detail_axis = make_time_axis(peak.first, last, info.sampling_rate);
  const double step = overview_axis.high / std::max<Index>(info.n_samples - 1, 1);
  overview.add_band(std::array{step * peak.first, step * last}, std::array{values.low, values.low},
                    std::array{values.high, values.high},
                    {.color = Color::orange, .width = 3, .opacity = 0.25});
  overview.add_band(make_linspace(overview_axis.low, overview_axis.high, minima.size()), minima,
                    maxima, {.width = 0.7});
  const auto [x, y] = decimate_curve(
      {make_linspace(detail_axis.low, detail_axis.high, peak.values.size()), peak.values}, 350);
  Plot detail("The source around its largest value", kTraceSize, detail_axis, fit_axis("", y));
  return overview.to_html() + detail.add_line(x, y, {.width = 1}).to_html();
}

Html render_spectrum_plot(const Spectra& spectra, Index component, const RecordingInfo& info) {
  if (spectra.frequencies.empty()) return {};
  const std::vector<double>& x = spectra.frequencies;
  std::vector<double> decibels;
  for (const double power : get_signal(spectra.power, component)) {
    decibels.push_back(10 * std::log10(power));
  }
  Axis frequency{.label = info.sampling_rate > 0 ? "Hz" : "cycles a sample", .high = x.back()};
  // Above 300 Hz, a linear axis would compress the low-frequency bands into a few pixels.
  if (info.sampling_rate > 300) frequency = {"Hz", x.front(), x.back(), Axis::Kind::logarithmic};
  // Clamp the span to [20, 70] dB, so that a flat spectrum appears flat and a filter's stop band
  // does not compress the peaks.
  Axis level = fit_axis("dB", decibels);
  const double padding = std::max(0.0, 20 - (level.high - level.low));
  level.high += padding / 2;
  level.low = std::max(level.low - padding / 2, level.high - 70);
  return Plot("The power spectrum", kSpectrumSize, frequency, level)
      .add_line(x, decibels, {.width = 1.3})
      .to_html();
}

Html render_distribution_plot(Values sample, const Density* density) {
  const bool learned = density != nullptr && density->family == Density::Family::learned;
  const Density plotted_density = learned ? *density : learn_density(sample);
  std::vector<double> sorted(sample.begin(), sample.end());
  kernels::sort_values(sorted);
  const std::size_t n_trimmed = sorted.size() / 200;  // Exclude outliers from the axis range.
  Axis axis = fit_axis("value", Values(sorted).subspan(n_trimmed, sorted.size() - 2 * n_trimmed));
  const double margin = 0.1 * (axis.high - axis.low);
  axis.low -= margin;
  axis.high += margin;
  return make_histogram(sample, kHistogramSize, axis, &plotted_density).to_html();
}

Html render_weights_plot(const Vector& weights, const std::vector<std::string>& names) {
  const Vector scaled = weights / weights.cwiseAbs().maxCoeff();
  const Values values(scaled.data(), scaled.size());
  return weights.size() <= kMaxNamedBars ? render_named_weights(values, names)
                                         : render_indexed_weights(values);
}

Axis make_component_axis(Index n_components) {
  return {"component", -0.6, static_cast<double>(n_components) - 0.4, Axis::Kind::integer};
}

Plot make_threshold_bar_plot(std::string description, Size size, Axis y, const Vector& values,
                             const std::function<bool(double)>& is_acceptable,
                             const std::array<std::string, 2>& labels) {
  const Values heights(values.data(), values.size());
  const std::vector<double> positions = make_index_values(heights.size());
  return Plot(std::move(description), size, make_component_axis(values.size()), std::move(y))
      .add_bars(positions, mask_values(heights, is_acceptable), 0.8,
                {.color = Color::blue, .label = labels[0]})
      .add_bars(positions, mask_values(heights, std::not_fn(is_acceptable)), 0.8,
                {.color = Color::orange, .label = labels[1]});
}

}  // namespace unmix::report
