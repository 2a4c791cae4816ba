// The schema of model.json. Each field is listed once, and `visit(key, value)` reads or writes it.
// A new field needs no new `format_version`: a missing field keeps its default value.
#pragma once

#include <string_view>
#include <vector>

#include "unmix/fit.h"

namespace unmix::model_file {

inline constexpr int kFormatVersion = 1;

/// `T` is `Unqualified`, or `const Unqualified` for serialisation.
template <class T, class Unqualified>
concept MaybeConst = std::same_as<std::remove_const_t<T>, Unqualified>;

void visit_fields(MaybeConst<Range> auto& range, auto& visit) {
  visit("begin", range.begin);
  visit("end", range.end);
}

void visit_fields(MaybeConst<Spline> auto& spline, auto& visit) {
  visit("centre", spline.centre);
  visit("width", spline.width);
  visit("low", spline.low);
  visit("high", spline.high);
  visit("coefficients", spline.coefficients);
}

void visit_fields(MaybeConst<Density> auto& density, auto& visit) {
  visit("family", density.family);
  visit("shape", density.shape);
  visit("scale", density.scale);
  if (density.family == Density::Family::learned) visit("spline", density.spline);
}

void visit_fields(MaybeConst<Iteration> auto& iteration, auto& visit) {
  visit("loss", iteration.loss);
  visit("gradient", iteration.gradient);
  visit("n_samples", iteration.n_samples);
  visit("seconds", iteration.seconds);
}

void visit_fields(MaybeConst<Finding> auto& finding, auto& visit) {
  visit("kind", finding.kind);
  visit("message", finding.message);
  visit("channels", finding.channels);
  visit("components", finding.components);
  visit("samples", finding.samples);
}

void visit_fields(MaybeConst<Filters> auto& filters, auto& visit) {
  visit("highpass", filters.highpass);
  visit("lowpass", filters.lowpass);
  visit("notches", filters.notches);
}

void visit_fields(MaybeConst<ReadOptions> auto& options, auto& visit) {
  visit("transpose", options.transpose);
  visit("sampling_rate", options.sampling_rate);
  visit("variable", options.variable);
  visit("delimiter", options.delimiter);
  visit("decimal_mark", options.decimal_mark);
  visit("header", options.header);
  visit("skip_lines", options.skip_lines);
  visit("encoding", options.encoding);
}

void visit_fields(MaybeConst<Stability> auto& stability, auto& visit) {
  visit("n_runs", stability.n_runs);
  visit("n_converged", stability.n_converged);
  visit("resampling", stability.resampling);
  visit("index", stability.index);
  visit("cluster_sizes", stability.cluster_sizes);
  visit("central", stability.central);
}

void visit_fields(MaybeConst<Autocorrelation> auto& autocorrelation, auto& visit) {
  visit("effective_sample_counts", autocorrelation.effective_sample_counts);
  visit("variance_inflation", autocorrelation.variance_inflation);
}

void visit_fields(MaybeConst<SweepStep> auto& step, auto& visit) {
  visit("n_components", step.n_components);
  visit("n_stable", step.n_stable);
  visit("index", step.index);
}

void visit_fields(MaybeConst<Result> auto& result, auto& visit) {
  visit("method", result.summary.method);
  visit("converged", result.summary.converged);
  visit("termination_reason", result.summary.termination_reason);
  visit("gradient", result.summary.gradient);
  visit("tolerance", result.summary.tolerance);
  visit("n_iterations", result.summary.n_iterations);
  visit("n_passes", result.summary.n_passes);
  visit("n_samples", result.summary.n_samples);
  visit("findings", result.findings);
  visit("channels", result.model.channels);
  visit("units", result.model.units);
  visit("filters", result.model.filters);
  visit("centred_per_file", result.model.centred_per_file);
  visit("input_format", result.input_format);
  if (!result.input_format.empty()) visit("read_options", result.read_options);
  visit("mean", result.model.mean);
  visit("unmixing", result.model.unmixing);
  visit("mixing", result.model.mixing);
  visit("explained_variance", result.model.explained_variance);
  visit("explained_variance_ratio", result.model.explained_variance_ratio);
  visit("negentropy", result.diagnostics.negentropy);
  visit("gaussian_components", result.diagnostics.gaussian_components);
  visit("autocorrelation", result.diagnostics.autocorrelation);
  visit("stability", result.stability);
  visit("sweep", result.sweep);
  visit("densities", result.model.densities);
  visit("history", result.summary.history);
  visit("n_warm_up", result.summary.n_warm_up);
}

}  // namespace unmix::model_file
