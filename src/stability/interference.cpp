#include "stability/interference.h"

#include <algorithm>
#include <cmath>

#include "measures/signals.h"
#include "measures/standardised.h"
#include "unmix/stability.h"

namespace unmix {
namespace {

bool has_learned_densities(const Model& model) {
  const auto is_learned = [](const Density& density) {
    return density.family == Density::Family::learned;
  };
  return !model.densities.empty() && std::ranges::all_of(model.densities, is_learned);
}

/// E score^2 under a learned `density`, integrated on a grid that is uniform in the spline's warped
/// variable. At unit variance it is 1 for a Gaussian and greater for any other density.
double compute_fisher_information(const Density& density) {
  constexpr Index kPoints = 1024;
  const Spline& spline = density.spline;
  const Eigen::ArrayXd warped = Eigen::ArrayXd::LinSpaced(kPoints, spline.low - 1, spline.high + 1);
  const Eigen::ArrayXd grid = density.scale * (spline.centre + spline.width * warped.sinh());
  const std::span values(grid.data(), kPoints);
  const std::vector<double> logs = log_density(density, values);
  const std::vector<double> scores = score(density, values);
  const Eigen::ArrayXd weights = Eigen::ArrayXd::Map(logs.data(), kPoints).exp() * warped.cosh();
  const Eigen::ArrayXd squares = Eigen::ArrayXd::Map(scores.data(), kPoints).square();
  return std::max((weights * squares).sum() / weights.sum(), 1.0);
}

/// A stratified sample of the sources, excluding the sample ranges in `result.findings`.
Matrix sample_fitted_sources(const Result& result, const RecordingPtr& recording,
                             ThreadPool& thread_pool) {
  constexpr Index kMaxSamples = 50'000;
  constexpr Index kReadBlockSize = 4096;
  const RecordingPtr sources = transform(result.model, recording);
  const Index n_samples = sources->n_samples();
  const Index n_requested = std::min(n_samples, kMaxSamples);
  std::vector<bool> is_left_out(n_samples);
  for (const Finding& finding : result.findings) {
    for (const Range range : finding.samples) {
      for (Index i = std::max<Index>(range.begin, 0); i < std::min(range.end, n_samples); ++i) {
        is_left_out[i] = true;
      }
    }
  }
  Matrix sample(sources->n_channels(), n_requested);
  Matrix block;
  Index count = 0;
  for (Index output_index = 0, first = 0; output_index < n_requested; ++output_index) {
    const Index index = get_stratified_index(output_index, n_requested, n_samples);
    if (index >= first + block.cols()) {
      thread_pool.throw_if_stop_requested();
      first = index;
      block.resize(sample.rows(), std::min(kReadBlockSize, n_samples - first));
      sources->read(first, view_rows(block));
    }
    const auto column = block.col(index - first);
    if (!is_left_out[index] && column.allFinite()) sample.col(count++) = column;
  }
  return sample.leftCols(count);
}

}  // namespace

Matrix estimate_interference_from_sample(const Result& result, const Matrix& sources,
                                         ThreadPool& thread_pool) {
  const Model& model = result.model;
  const bool is_learned = has_learned_densities(model);
  Vector information = Vector::Ones(model.n_components());
  thread_pool.run_tasks(information.size(), [&](Index i, int /*worker*/) {
    if (is_learned) {
      information[i] = compute_fisher_information(model.densities[i]);
    } else if (sources.cols() >= kMinMeasuredSamples && !is_constant(get_signal(sources, i))) {
      information[i] = compute_fisher_information(
          learn_density(StandardisedSignal(get_signal(sources, i)).copy_values()));
    }
  });
  // Tichavský, Koldovský and Oja (2006).
  const auto n_samples = static_cast<double>(result.summary.n_samples);
  Matrix interference =
      Matrix::NullaryExpr(information.size(), information.size(), [&](Index i, Index j) {
        return information[j] / (n_samples * (information[i] * information[j] - 1));
      });
  const Diagnostics& diagnostics = result.diagnostics;
  if (const Matrix& inflation = diagnostics.autocorrelation.variance_inflation;
      inflation.size() > 0) {
    interference.array() *= inflation.array();
  }
  // The learned densities of Gaussian components describe sampling noise, not information.
  interference(diagnostics.gaussian_components, diagnostics.gaussian_components).setOnes();
  interference.diagonal().setZero();
  return interference.cwiseMin(1);
}

Matrix expected_interference(const Result& result, const RecordingPtr& recording,
                             const Execution& execution) {
  ThreadPool thread_pool(execution);
  if (has_learned_densities(result.model))
    return estimate_interference_from_sample(result, {}, thread_pool);
  if (!recording) {
    throw OptionError(
        "this model has no learned densities, so computing its interference needs the data");
  }
  return estimate_interference_from_sample(
      result, sample_fitted_sources(result, recording, thread_pool), thread_pool);
}

}  // namespace unmix
