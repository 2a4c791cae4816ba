// The report sections on component pairs: expected interference and mutual information.

#include <algorithm>
#include <format>

#include "core/string_utils.h"
#include "measures/dependence.h"
#include "measures/signals.h"
#include "report/fit/component_plots.h"
#include "report/fit/sections.h"
#include "report/page.h"
#include "unmix/stability.h"

namespace unmix::report {
namespace {

/// Limited by the heat map's resolution, and by the cost, which is quadratic in the component
/// count.
constexpr Index kMaxPairedComponents = 256;
constexpr Size kPairsSize{340, 340};

/// Minimum upper bound of the colour scale, in nats: the mutual information of two Gaussians with
/// correlation 0.3.
constexpr double kInformationThreshold = 0.05;
/// In per cent of amplitude; 10% is -20 dB.
constexpr double kInterferenceThreshold = 10;

struct ComponentPair {
  double value = 0;
  Index first = 0;
  Index second = 0;
};

/// Returns the 10 pairs (i, j) with the largest max(`values(i, j)`, `values(j, i)`).
std::vector<ComponentPair> select_top_pairs(const Matrix& values) {
  std::vector<ComponentPair> pairs;
  for (Index first = 0; first < values.rows(); ++first) {
    for (Index second = first + 1; second < values.cols(); ++second) {
      pairs.push_back({std::max(values(first, second), values(second, first)), first, second});
    }
  }
  std::vector<ComponentPair> leading(std::min<std::size_t>(10, pairs.size()));
  std::ranges::partial_sort_copy(pairs, leading, std::greater{}, &ComponentPair::value,
                                 &ComponentPair::value);
  return leading;
}

Html render_pairs_table(const std::vector<ComponentPair>& pairs, const std::string& unit,
                        int n_decimals) {
  std::vector<std::vector<std::string>> rows;
  rows.reserve(pairs.size());
  for (const ComponentPair& pair : pairs) {
    rows.push_back(
        {format_component_name(pair.first) + " and " + format_component_name(pair.second),
         std::format("{:.{}f}", pair.value, n_decimals)});
  }
  return render_table({"Pair", unit}, rows);
}

Html render_pair_scatter(const Matrix& sample, const ComponentPair& pair) {
  const Index count = std::min<Index>(sample.cols(), 3000);
  std::vector<double> x;
  std::vector<double> y;
  for (Index index = 0; index < count; ++index) {
    x.push_back(sample(pair.first, get_stratified_index(index, count, sample.cols())));
    y.push_back(sample(pair.second, get_stratified_index(index, count, sample.cols())));
  }
  return Plot("One component against another", kPairsSize,
              fit_axis(format_component_name(pair.first), x),
              fit_axis(format_component_name(pair.second), y))
      .add_points(x, y, {.width = 2.2, .opacity = 0.7})
      .to_html();
}

std::string format_limit_note(Index n_components) {
  if (n_components <= kMaxPairedComponents) return "";
  return std::format(" Pairs are shown for the first {} components.", kMaxPairedComponents);
}

}  // namespace

Section make_interference_section(const Matrix& interference) {
  const Vector totals = 100 * compute_total_interference(interference);
  const Plot bars = make_threshold_bar_plot(
      "The interference in each component", kPairsSize,
      {.label = "% of amplitude", .high = 1.08 * totals.maxCoeff()}, totals,
      [](double total) { return total < kInterferenceThreshold; }, {"under 10%", "10% or more"});
  const Index count = std::min(interference.rows(), kMaxPairedComponents);
  const Matrix amplitudes = 100 * interference.topLeftCorner(count, count).cwiseSqrt();
  const Html map = render_heat_map("The interference of each pair", kPairsSize.width,
                                   view_rows(amplitudes), kInterferenceThreshold, "%");
  return {"Interference",
          render_paragraph(
              "A finite recording leaves a little of the other sources in each component. "
              "This is the least to expect (the Cramér-Rao bound), given the sources' "
              "densities and the number of samples. Sources that depend on each other or on "
              "their own past stay more mixed." +
              format_limit_note(interference.rows())) +
              render_columns(
                  {render_figure("Every pair", map, "The column's source in the row's component."),
                   render_figure("The most mixed",
                                 render_pairs_table(select_top_pairs(amplitudes), "%", 1)),
                   render_figure("From all other sources", bars.to_html())})};
}

Section make_dependence_section(const Matrix& sample, ThreadPool& thread_pool) {
  const Index count = std::min(sample.rows(), kMaxPairedComponents);
  const Matrix information = compute_pairwise_information(sample.topRows(count), thread_pool);
  const std::vector<ComponentPair> pairs = select_top_pairs(information);
  const Html map = render_heat_map("The mutual information of each pair", kPairsSize.width,
                                   view_rows(information),
                                   std::max(pairs.front().value, kInformationThreshold), "nats");
  return {
      "Dependence",
      render_paragraph(std::format(
          "The mutual information left between components, measured on {} samples. It is 0 "
          "for independent ones. A pair well above the rest shares one process, or grows loud "
          "at the same times: judge the two together.{}",
          format_grouped_digits(sample.cols()), format_limit_note(sample.rows()))) +
          render_columns({render_figure("Every pair", map),
                          render_figure("The most dependent", render_pairs_table(pairs, "nats", 3)),
                          render_figure("The most dependent pair",
                                        render_pair_scatter(sample, pairs.front()))})};
}

}  // namespace unmix::report
