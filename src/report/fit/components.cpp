// A card for each component.

#include <algorithm>
#include <cmath>
#include <format>
#include <numeric>

#include "core/thread_pool.h"
#include "measures/signals.h"
#include "report/fit/audio_clips.h"
#include "report/fit/component_plots.h"
#include "report/fit/scalp_map.h"
#include "report/fit/sections.h"
#include "report/page.h"
#include "unmix/measures.h"
#include "unmix/stability.h"

namespace unmix::report {
namespace {

/// With fewer components, the thumbnail gallery is omitted.
constexpr Index kMinGalleryComponents = 9;

bool is_measurable(Values sample) { return sample.size() >= 4 && !is_constant(sample); }

std::vector<std::string> get_channel_names(const Recording& recording) {
  std::vector<std::string> names;
  for (const Channel& channel : recording.info().channels) {
    names.push_back(channel.name.empty() ? recording.describe_channel(std::ssize(names))
                                         : channel.name);
  }
  return names;
}

std::string format_top_channels(const Vector& weights, const std::vector<std::string>& names) {
  std::vector<Index> order(names.size());
  std::iota(order.begin(), order.end(), 0);
  const auto largest = std::span(order).first(std::min<std::size_t>(3, order.size()));
  std::ranges::partial_sort(order, order.begin() + std::ssize(largest), {},
                            [&](Index i) { return std::pair(-std::abs(weights[i]), i); });
  std::string list;
  for (const Index channel : largest) {
    list += (list.empty() ? "" : ", ") + truncate_label(names[channel], 30);
  }
  return list;
}

std::vector<ComponentMetric> compute_component_metrics(const ReportContext& context,
                                                       ThreadPool& thread_pool) {
  const Result& result = context.result;
  Vector kurtoses(result.model.n_components());
  thread_pool.run_tasks(kurtoses.size(), [&](Index component, int) {
    const Values sample = get_signal(context.statistics.sample, component);
    kurtoses[component] = is_measurable(sample) ? kurtosis(sample) : NAN;
  });
  std::vector<ComponentMetric> figures{
      {"variance %", 100 * result.model.explained_variance_ratio},
      {"kurtosis", kurtoses},
      {"negentropy", result.diagnostics.negentropy},
      {"stability", result.stability.index},
      {"interference %", 100 * compute_total_interference(context.interference)}};
  figures.insert(figures.end(), context.options.figures.begin(), context.options.figures.end());
  std::erase_if(figures, [](const ComponentMetric& figure) { return figure.values.size() == 0; });
  return figures;
}

/// Returns the reasons to suggest `component` for removal.
std::vector<TemplateContext> collect_marks(const ReportContext& context, Index component) {
  std::vector<TemplateContext> marks;
  for (const ComponentLabel& mark : context.options.marks) {
    if (mark.component == component) marks.emplace_back().set_text("text", mark.text);
  }
  for (const Finding& finding : context.result.findings) {
    if (finding.is_suggestion() && std::ranges::count(finding.components, component) > 0) {
      const char* organ = finding.kind == Finding::Kind::eog_components ? "eye" : "heart";
      marks.emplace_back().set_text("text", std::format("follows the {} channel", organ));
    }
  }
  return marks;
}

/// Returns the indications that `component` is not a single source.
std::vector<TemplateContext> collect_warnings(const Result& result, Index component) {
  std::vector<TemplateContext> warnings;
  if (std::ranges::count(result.diagnostics.gaussian_components, component) > 0) {
    warnings.emplace_back().set_text("text", "can't be told from Gaussian");
  }
  if (result.stability.index.size() > 0 && result.stability.index[component] < kMinStabilityIndex) {
    warnings.emplace_back().set_text("text", "unstable");
  }
  return warnings;
}

/// Precomputes the data that all cards share.
class CardRenderer {
 public:
  CardRenderer(const ReportContext& context, ThreadPool& thread_pool)
      : context_(context),
        info_(context.recording.info()),
        names_(get_channel_names(context.recording)),
        figures_(compute_component_metrics(context, thread_pool)),
        spectra_(compute_spectra(*context.sources, thread_pool)),
        clips_(is_audio(info_) ? make_audio_clips(*context.sources) : Clips{}) {
    std::vector<Electrode> electrodes = locate_electrodes(info_.channels);
    if (!electrodes.empty()) mapper_.emplace(std::move(electrodes));
  }

  [[nodiscard]] Html render_card(Index component) const {
    const Model& model = context_.result.model;
    const Vector weights = model.mixing.col(component);
    const Values sample = get_signal(context_.statistics.sample, component);
    const Density* density = model.densities.empty() ? nullptr : &model.densities.at(component);
    TemplateContext template_context = make_header_context(component);
    template_context.set_list("figures", make_metric_contexts(component))
        .set_list("doubts", collect_warnings(context_.result, component))
        .set_text("largest", format_top_channels(weights, names_))
        .set_html("map", mapper_ ? mapper_->render_map(weights) : Html{})
        .set_html("bars", mapper_ ? Html{} : render_weights_plot(weights, names_))
        .set_html("traces", render_trace_plots(context_.statistics, component, info_))
        .set_html("spectrum", render_spectrum_plot(spectra_, component, info_))
        .set_html("histogram",
                  is_measurable(sample) ? render_distribution_plot(sample, density) : Html{})
        .set_html("clip", {clips_.urls.empty() ? "" : clips_.urls[component]});
    return render_template("component.html", template_context);
  }

  [[nodiscard]] TemplateContext make_header_context(Index component) const {
    const double variance_ratio = context_.result.model.explained_variance_ratio[component];
    TemplateContext template_context;
    template_context.set_text("index", std::to_string(component))
        .set_text("share", std::format("{:.1f}%", 100 * variance_ratio))
        .set_list("marks", collect_marks(context_, component));
    return template_context;
  }

  /// Returns the variables of components.html, except "cards" and "tiles".
  [[nodiscard]] TemplateContext make_section_context() const {
    std::vector<TemplateContext> orders;
    for (const ComponentMetric& figure : figures_)
      orders.emplace_back().set_text("name", figure.name);
    TemplateContext template_context;
    template_context.set_list("orders", std::move(orders)).set_flag("maps", mapper_.has_value());
    if (clips_.urls.empty()) return template_context;
    const double rate = info_.sampling_rate;
    return template_context.set_text(
        "played", std::format("seconds {:.1f} to {:.1f}", clips_.samples.begin / rate,
                              clips_.samples.end / rate));
  }

 private:
  [[nodiscard]] std::vector<TemplateContext> make_metric_contexts(Index component) const {
    std::vector<TemplateContext> list;
    for (const ComponentMetric& figure : figures_) {
      const double value = figure.values[component];
      const int n_decimals = std::abs(value) < 1 ? 3 : std::abs(value) < 10 ? 2 : 1;
      list.emplace_back()
          .set_text("name", figure.name)
          .set_text("value", std::format("{:.6g}", value))
          .set_text("shown", std::isnan(value) ? "–" : std::format("{:.{}f}", value, n_decimals));
    }
    return list;
  }

  const ReportContext& context_;
  const RecordingInfo& info_;
  std::vector<std::string> names_;
  std::vector<ComponentMetric> figures_;
  Spectra spectra_;
  Clips clips_;
  std::optional<ScalpMapper> mapper_;
};

}  // namespace

bool is_audio(const RecordingInfo& info) {
  return info.sampling_rate > 0 && std::ranges::all_of(info.channels, [](const Channel& channel) {
           return channel.type == ChannelType::audio;
         });
}

Section make_components_section(const ReportContext& context, ThreadPool& thread_pool) {
  const CardRenderer renderer(context, thread_pool);
  const Index count = context.result.model.n_components();
  std::vector<Html> cards(count);
  thread_pool.run_tasks(
      count, [&](Index component, int) { cards[component] = renderer.render_card(component); });
  Html all_cards;
  std::vector<TemplateContext> tiles;
  for (Index component = 0; component < count; ++component) {
    all_cards += cards[component];
    if (count >= kMinGalleryComponents) tiles.push_back(renderer.make_header_context(component));
  }
  TemplateContext template_context = renderer.make_section_context();
  template_context.set_list("tiles", std::move(tiles)).set_html("cards", std::move(all_cards));
  return {"Components", render_template("components.html", template_context)};
}

}  // namespace unmix::report
