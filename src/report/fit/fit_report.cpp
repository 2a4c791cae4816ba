
#include <algorithm>
#include <format>

#include "core/string_utils.h"
#include "core/thread_pool.h"
#include "report/fit/command.h"
#include "report/fit/sections.h"
#include "report/page.h"
#include "stability/interference.h"

namespace unmix {
namespace {

void validate_figure_sizes(const ReportOptions& options, Index n_components) {
  for (const ComponentMetric& figure : options.figures) {
    if (figure.values.size() == n_components) continue;
    throw OptionError(
        std::format("figure '{}' in options.figures has {} values, but the model has {} components",
                    figure.name, figure.values.size(), n_components));
  }
}

std::vector<Range> collect_excluded_ranges(const Result& result, std::vector<Range> ranges) {
  for (const Finding& finding : result.findings) {
    if (finding.kind == Finding::Kind::glitches || finding.kind == Finding::Kind::zero_gaps ||
        finding.kind == Finding::Kind::bad_intervals) {
      ranges.insert(ranges.end(), finding.samples.begin(), finding.samples.end());
    }
  }
  return ranges;
}

/// Returns 5 s of samples, which shows a blink or a few heartbeats; for audio 50 ms, a few pitch
/// periods of speech.
Index select_peak_window_length(const RecordingInfo& info) {
  if (info.sampling_rate <= 0) return std::clamp<Index>(info.n_samples / 4, 2, 200);
  const double seconds = report::is_audio(info) ? 0.05 : 5;
  return static_cast<Index>(std::clamp(seconds * info.sampling_rate, 100.0, 8192.0));
}

std::vector<report::SummaryItem> make_summary_items(const Result& result,
                                                    const RecordingInfo& info) {
  const Summary& summary = result.summary;
  std::vector<report::SummaryItem> facts{
      {"Channels", std::to_string(result.model.n_channels())},
      {"Components", std::to_string(result.model.n_components())},
      {"Samples fitted", format_grouped_digits(summary.n_samples)}};
  if (info.sampling_rate > 0) {
    facts.push_back({"Length", std::format("{:.1f} s", info.n_samples / info.sampling_rate)});
    facts.push_back({"Sampling rate", std::format("{:.6g} Hz", info.sampling_rate)});
  }
  facts.push_back({"Method", std::string(to_string(summary.method))});
  facts.push_back({summary.converged ? "Converged in" : "Not converged after",
                   std::format("{} iterations", summary.n_iterations)});
  return facts;
}

Html render_command_bar(const ReportOptions& options) {
  const report::CommandTemplate command = report::make_command_template(options.clean);
  return report::render_template("command.html", report::TemplateContext()
                                                     .set_text("before", command.prefix)
                                                     .set_text("after", command.suffix));
}

}  // namespace

std::string fit_report(const Result& result, const RecordingPtr& recording,
                       const ReportOptions& options) {
  using namespace report;
  validate_figure_sizes(options, result.model.n_components());
  const RecordingInfo& info = recording->info();
  if (info.n_samples == 0) throw InputError("the recording for the report has no samples");
  ThreadPool thread_pool(options.execution);
  ReportContext context{result, options, *recording};
  context.sources = mask_ranges(transform(result.model, recording),
                                collect_excluded_ranges(result, options.leave_out));
  context.statistics =
      compute_component_statistics(*context.sources, select_peak_window_length(info), thread_pool);
  context.interference =
      estimate_interference_from_sample(result, context.statistics.sample, thread_pool);

  const std::string& title = options.title.empty() ? info.source_name : options.title;
  Page page{.kind = "Fit report",
            .title = title.empty() ? "Independent components" : title,
            .summary_items = make_summary_items(result, info),
            .sections = {make_findings_section(context), make_fit_section(result)},
            .toolbar = render_command_bar(options),
            .styles = {"report.css"},
            .scripts = {"report.js"}};
  if (result.stability.n_runs > 0 || !result.sweep.empty()) {
    page.sections.push_back(make_stability_section(result));
  }
  if (result.model.n_components() > 1) {
    page.sections.push_back(make_interference_section(context.interference));
    const Matrix& sample = context.statistics.sample;
    if (sample.cols() > 1) page.sections.push_back(make_dependence_section(sample, thread_pool));
  }
  page.sections.insert(page.sections.end(), options.sections.begin(), options.sections.end());
  page.sections.push_back(make_components_section(context, thread_pool));
  return render_page(page);
}

}  // namespace unmix
