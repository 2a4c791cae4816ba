#include "causal/bootstrap.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>
#include <mutex>

#include "causal/discover.h"
#include "core/jobs.h"
#include "core/random.h"

namespace unmix::causal {
namespace {

/// Retries if the resample omits a rare value, so that a column becomes constant or collinear.
Table resample_table(const Table& table, std::uint64_t seed, Index resample,
                     std::vector<Index>& rows) {
  constexpr int kMaxAttempts = 100;
  Random random(Random(Random(seed).draw_bits() + resample).draw_bits());
  ThreadPool serial_pool({.n_threads = 1});
  rows.resize(table.n_samples());
  for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
    for (Index& row : rows) row = random.draw_index(table.n_samples());
    if (std::optional<Table> resampled = select_rows(table, rows, serial_pool))
      return std::move(*resampled);
  }
  throw InputError(
      std::format("too few samples for a bootstrap: resamples of {} rows leave some of the {} "
                  "columns constant or collinear",
                  table.n_samples(), table.n_variables()));
}

double compute_sorted_quantile(const std::vector<double>& sorted, double probability) {
  if (sorted.empty()) return std::numeric_limits<double>::quiet_NaN();
  const double position = probability * static_cast<double>(sorted.size() - 1);
  const double lower_index = std::floor(position);
  return std::lerp(sorted[static_cast<Index>(lower_index)],
                   sorted[static_cast<Index>(std::ceil(position))], position - lower_index);
}

/// `weights` has a list for each entry of the matrix of effects.
void summarise_weights(std::vector<std::vector<double>>& weights, Index n_variables,
                       Bootstrap& bootstrap) {
  bootstrap.probability = bootstrap.low = bootstrap.high = Matrix::Zero(n_variables, n_variables);
  for (Index entry = 0; entry < std::ssize(weights); ++entry) {
    std::vector<double>& entry_weights = weights[entry];
    std::ranges::sort(entry_weights);
    bootstrap.probability(entry) =
        static_cast<double>(entry_weights.size()) / bootstrap.n_resamples;
    bootstrap.low(entry) = compute_sorted_quantile(entry_weights, (1 - bootstrap.confidence) / 2);
    bootstrap.high(entry) = compute_sorted_quantile(entry_weights, (1 + bootstrap.confidence) / 2);
  }
}

}  // namespace

Bootstrap bootstrap_graph(const Table& table, const Prior& prior, const CausalOptions& options,
                          ThreadPool& thread_pool, std::vector<Finding>& findings) {
  Bootstrap bootstrap{.n_resamples = options.n_resamples, .confidence = options.confidence};
  if (options.keep_resamples) bootstrap.resamples.resize(options.n_resamples);
  std::vector<std::vector<double>> weights(table.n_variables() * table.n_variables());
  int n_unconverged = 0;
  std::mutex mutex;
  const auto fit_resample = [&](Index resample, const Execution& execution) {
    CausalOptions resample_options = options;
    resample_options.execution = execution;
    resample_options.unmixing = {};
    std::vector<Index> rows;
    ThreadPool resample_pool(execution);
    Discovery discovery = discover_graph(resample_table(table, options.seed, resample, rows), prior,
                                         resample_options, resample_pool);

    const std::lock_guard lock(mutex);
    n_unconverged += discovery.findings.empty() ? 0 : 1;
    for (Index entry = 0; entry < std::ssize(weights); ++entry) {
      if (discovery.graph.effects(entry) != 0)
        weights[entry].push_back(discovery.graph.effects(entry));
    }
    if (options.keep_resamples) {
      bootstrap.resamples[resample] = {std::move(discovery.graph), std::move(rows)};
    }
  };
  run_jobs(thread_pool, options.n_resamples, fit_resample, options.on_resample);
  summarise_weights(weights, table.n_variables(), bootstrap);
  if (n_unconverged > 0) {
    findings.push_back({.kind = Finding::Kind::not_converged,
                        .message = std::format("FastICA did not converge on {} of {} resamples.",
                                               n_unconverged, options.n_resamples)});
  }
  return bootstrap;
}

}  // namespace unmix::causal
