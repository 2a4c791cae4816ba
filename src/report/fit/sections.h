// The sections of the fit report, in page order.
#pragma once

#include <string>

#include "report/fit/component_statistics.h"
#include "unmix/report.h"

namespace unmix::report {

/// Input data shared by the sections.
struct ReportContext {
  const Result& result;
  const ReportOptions& options;
  /// The input of the fit.
  const Recording& recording;
  RecordingPtr sources{};
  ComponentStatistics statistics{};
  /// Same definition as `expected_interference`.
  Matrix interference{};
};

inline std::string format_component_name(Index component) {
  return "IC" + std::to_string(component);
}

bool is_audio(const RecordingInfo& info);

Section make_findings_section(const ReportContext& context);
Section make_fit_section(const Result& result);
/// `result` must contain stability runs or a sweep.
Section make_stability_section(const Result& result);
/// Both require at least 2 components. `sample` must also have at least 2 columns.
Section make_interference_section(const Matrix& interference);
Section make_dependence_section(const Matrix& sample, ThreadPool& thread_pool);

Section make_components_section(const ReportContext& context, ThreadPool& thread_pool);

}  // namespace unmix::report
