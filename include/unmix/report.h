// HTML pages. Each is one file that works offline.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "unmix/export.h"
#include "unmix/fit.h"
#include "unmix/html.h"

namespace UNMIX_EXPORT unmix {

/// The unquoted arguments of `unmix clean MODEL INPUT... OPTION... --remove 0,3 -o OUTPUT`.
struct CleanCommand {
  std::string model{};
  std::vector<std::string> inputs{};
  std::vector<std::string> options{};
  std::string output{};
};

/// A short label next to a component's name, such as the reason to remove it.
struct ComponentLabel {
  Index component = 0;
  std::string text{};
};

/// An additional per-component metric to display and sort by.
struct ComponentMetric {
  std::string name{};
  Vector values{};
};

struct ReportOptions {
  /// By default, the recording's `source_name`.
  std::string title{};
  /// The samples that the caller excluded from the fit. Those that screening found are excluded
  /// automatically.
  std::vector<Range> leave_out{};
  /// The command generated for the selected components. If unset, a Python call of `ICA.remove`.
  std::optional<CleanCommand> clean{};
  /// Messages to list with the findings, such as how the data was filtered.
  std::vector<std::string> notes{};
  std::vector<std::string> warnings{};
  std::vector<ComponentLabel> marks{};
  std::vector<ComponentMetric> figures{};
  /// Inserted before the components.
  std::vector<Section> sections{};
  Execution execution{};
};

/// Renders the report of a fit to `recording`. The recording is read once; everything else uses a
/// bounded sample, so the page size does not depend on the recording's length.
std::string fit_report(const Result& result, const RecordingPtr& recording,
                       const ReportOptions& options = {});

/// How well one method recovered the two sources of the classic experiment.
struct DemoScore {
  std::string method{};
  /// The correlation of a true source with its estimate; the minimum over the two sources.
  double correlation = 0;
  double amari_error = 0;
  int n_iterations = 0;
};

struct Demo {
  std::string page{};
  std::vector<DemoScore> scores{};
};

/// Runs the classic experiment, and others that show why ICA works and where it does not.
Demo run_demo(const Execution& execution = {});

}  // namespace unmix
