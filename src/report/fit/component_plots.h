// The plots on a component card, whose widths match the columns in report.css, and bar plots with
// one bar per component.
#pragma once

#include <array>
#include <functional>

#include "report/fit/component_statistics.h"
#include "report/fit/spectrum.h"
#include "report/plot.h"
#include "unmix/density.h"

namespace unmix::report {

/// Renders the complete source, and below it the window around its peak.
Html render_trace_plots(const ComponentStatistics& statistics, Index component,
                        const RecordingInfo& info);

Html render_spectrum_plot(const Spectra& spectra, Index component, const RecordingInfo& info);

/// `sample` must not be constant. Unless `density` is a learned density, one is estimated from
/// `sample`.
Html render_distribution_plot(Values sample, const Density* density);

/// Renders one bar per channel, labelled with `names` if there are at most 12 channels.
Html render_weights_plot(const Vector& weights, const std::vector<std::string>& names);

Axis make_component_axis(Index n_components);

/// One bar per component: blue with `labels[0]` if `is_acceptable(value)`, otherwise orange with
/// `labels[1]`.
Plot make_threshold_bar_plot(std::string description, Size size, Axis y, const Vector& values,
                             const std::function<bool(double)>& is_acceptable,
                             const std::array<std::string, 2>& labels);

}  // namespace unmix::report
