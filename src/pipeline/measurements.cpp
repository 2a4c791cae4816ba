// The measures that depend on `fit`, and so cannot be in src/measures.
#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "core/thread_pool.h"
#include "linalg/large_matrix.h"
#include "linalg/linalg.h"
#include "measures/dependence.h"
#include "measures/non_gaussianity.h"
#include "measures/signals.h"
#include "optimization/tuning.h"
#include "solvers/pair_search.h"
#include "unmix/fit.h"
#include "unmix/measures.h"

namespace unmix {
namespace {

Matrix remove_constant_rows(Matrix signals) {
  Index varying_count = 0;
  for (Index row = 0; row < signals.rows(); ++row) {
    if (!is_constant(get_signal(signals, row))) signals.row(varying_count++) = signals.row(row);
  }
  signals.conservativeResize(varying_count, Eigen::NoChange);
  return signals;
}

/// Disables screening: a measure uses every sample, and rounding is part of a channel's dependence.
Options make_unscreened_options(const Execution& execution) {
  Options options;
  options.preparation.screen_glitches = options.preparation.screen_rounding = false;
  options.execution = execution;
  return options;
}

/// Fits an unmixing matrix to half of the samples, if they determine one. Evaluated on all samples,
/// the gain from overfitting that half approximately cancels the loss on the other half.
std::optional<Matrix> fit_half_sample(const Matrix& signals, const Execution& execution) {
  const Index n_half = signals.cols() / 2;
  if (n_half < 2 * signals.rows()) return std::nullopt;
  std::vector<Index> chosen(n_half);
  for (Index i = 0; i < n_half; ++i) chosen[i] = get_stratified_index(i, n_half, signals.cols());
  Matrix half = allocate_large_matrix(signals.rows(), n_half);
  half = signals(Eigen::indexing::all, std::span(chosen));
  half = remove_constant_rows(std::move(half));
  if (half.rows() < signals.rows()) return std::nullopt;
  Options options = make_unscreened_options(execution);
  // Any matrix gives a lower bound, and further iterations hardly raise it.
  options.tolerance = tuning::kLooseTolerance;
  options.max_iterations = 100;
  Matrix unmixing = fit(*as_recording(half), options).model.unmixing;
  if (unmixing.rows() < signals.rows()) return std::nullopt;
  return unmixing;
}

/// I(x) = MIR + I(y) for any invertible y = W x, and a tree of pairs bounds both I(x) and I(y).
double compute_total_information(Matrix signals, const Matrix& pairs, const Execution& execution) {
  signals = remove_constant_rows(std::move(signals));
  if (signals.rows() < 2) return 0;
  const double tree_information = compute_spanning_tree_information(pairs, signals.cols());
  const std::optional<Matrix> unmixing = fit_half_sample(signals, execution);
  if (!unmixing) {
    const WhitenedData white =
        whiten(*as_recording(signals), make_unscreened_options({}).preparation, execution);
    const bool is_dependent = white.whitening.whitening.rows() < signals.rows();
    return is_dependent ? std::numeric_limits<double>::infinity() : tree_information;
  }

  ThreadPool thread_pool(execution);
  const double initial_entropy = compute_entropy_sum(signals, thread_pool);
  multiply_signals(*unmixing, signals, thread_pool);
  const double removed = compute_log_abs_determinant(*unmixing) + initial_entropy -
                         compute_entropy_sum(signals, thread_pool);
  const double residual_information = compute_spanning_tree_information(
      compute_pairwise_information(signals, thread_pool), signals.cols());
  // Discrete channels have no differential entropy; fmax replaces their NaN or -inf by
  // `tree_information`.
  return std::fmax(removed + residual_information, tree_information);
}

}  // namespace

double mutual_information(const Recording& recording, const Execution& execution) {
  ThreadPool thread_pool(execution);
  Matrix signals = load_signals(recording, thread_pool);
  const Matrix pairs = compute_pairwise_information(signals, thread_pool);
  return compute_total_information(std::move(signals), pairs, execution);
}

Measurements compute_measurements(const Recording& recording, const Execution& execution) {
  ThreadPool thread_pool(execution);
  Matrix signals = load_signals(recording, thread_pool);
  Measurements result{.n_samples = signals.cols()};
  result.pairwise_mutual_information = compute_pairwise_information(signals, thread_pool);
  result.channels = compute_channel_measures(signals, thread_pool);
  result.mutual_information =
      compute_total_information(std::move(signals), result.pairwise_mutual_information, execution);
  return result;
}

}  // namespace unmix
