#include "stability/runs.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <format>

#include "core/jobs.h"
#include "core/random.h"
#include "diagnostics/build_result.h"
#include "linalg/gram_schmidt.h"
#include "linalg/linalg.h"
#include "optimization/tuning.h"
#include "preprocessing/whiten.h"
#include "solvers/pair_search.h"
#include "stability/clusters.h"
#include "stability/resample.h"
#include "unmix/stability.h"

namespace unmix {
namespace {

constexpr int kDefaultSweepRuns = 20;
/// The components of all runs are in memory at once: this many values take 4 GB.
constexpr Index kMaxEstimatedWeights = Index{1} << 29;

struct Runs {
  /// The concatenated components of all runs, as unit rows in whitened coordinates.
  Matrix estimates{};
  int n_converged = 0;
};

/// The tolerance of a run is well below its sampling error. With a looser one, some runs stop on
/// the plateau where a weak source is still mixed with Gaussian ones, which would lower that
/// source's stability.
Options make_run_options(const Options& options, Index n_samples) {
  Options run_options = options;
  run_options.on_iteration = {};
  if (options.stop_rule == StopRule::gradient) {
    const double min_tolerance = options.method == Method::adaptive
                                     ? tuning::kLooseTolerance
                                     : 0.05 / std::sqrt(static_cast<double>(n_samples));
    run_options.tolerance = std::max(options.tolerance.value_or(0), min_tolerance);
  }
  return run_options;
}

/// Solves run `index`. The unmixing matrix is in the whitened coordinates of the full data.
Solution solve_single_run(const WhitenedData& data, Options options, Index block_length,
                          Index index, ThreadPool& thread_pool) {
  Random random(Random(options.seed).draw_bits() + index);
  options.seed = random.draw_bits();
  Summary summary;
  if (options.resampling == Resampling::none) {
    return run_solver(data, *data.samples, options, thread_pool, summary);
  }
  const WhitenedResample resample =
      draw_resample(*data.samples, block_length, random.draw_bits(), thread_pool);
  Solution solution = run_solver(data, *resample.samples, options, thread_pool, summary);
  solution.unmixing = compute_product(solution.unmixing, resample.whitening);
  return solution;
}

bool has_user_functions(const Options& options) {
  return options.custom_contrast ||
         std::ranges::any_of(options.densities,
                             [](const Density& density) { return !!density.function; });
}

Runs run_on_resamples(const WhitenedData& data, const Options& options, int n_runs,
                      ThreadPool& thread_pool) {
  const Index size = data.samples->get_dimension_count();
  if (n_runs * size * size > kMaxEstimatedWeights) {
    throw OptionError(std::format("n_runs is {}, but with {} components it must be at most {}",
                                  n_runs, size, kMaxEstimatedWeights / (size * size)));
  }
  const Options run_options = make_run_options(options, data.samples->get_sample_count());
  const Index block_length = choose_block_length(*data.samples, options.resampling, thread_pool);
  Matrix estimates(n_runs * size, size);
  std::atomic<int> n_converged = 0;
  const auto execute_run = [&](Index index, ThreadPool& run_thread_pool) {
    const Solution solution =
        solve_single_run(data, run_options, block_length, index, run_thread_pool);
    estimates.middleRows(index * size, size) = solution.unmixing.rowwise().normalized();
    n_converged += solution.converged ? 1 : 0;
  };
  const auto report_progress = [&](int n_done) {
    if (options.on_run) options.on_run(n_done, n_runs);
  };
  if (has_user_functions(options)) {
    for (int index = 0; index < n_runs; report_progress(++index)) execute_run(index, thread_pool);
  } else {
    const auto execute_with_own_pool = [&](Index index, const Execution& execution) {
      ThreadPool run_thread_pool(execution);
      execute_run(index, run_thread_pool);
    };
    run_jobs(thread_pool, n_runs, execute_with_own_pool, report_progress);
  }
  return {std::move(estimates), n_converged};
}

/// The centrotypes as a rotation. They come from different runs and need not be orthogonal, so they
/// are orthonormalised in order of decreasing stability.
Matrix make_start_from_centrotypes(const Matrix& estimates, const Clusters& clusters) {
  std::vector<Index> rows = clusters.centrotypes;
  std::ranges::stable_sort(rows, std::greater(),
                           [&](Index row) { return clusters.stability[clusters.labels[row]]; });
  Matrix start = estimates(rows, Eigen::indexing::all);
  // The perturbation gives full rank even if two rows are equal.
  Random random(0);
  start += 1e-6 * Matrix::NullaryExpr(start.rows(), start.cols(),
                                      [&] { return random.draw_signed_uniform(); });
  apply_gram_schmidt(start);
  return start;
}

/// Assigns a cluster to each refined component (a unit row). A component that has moved away from
/// its cluster gets the lower stability index that it would have as a member.
Stability compute_stability(const Matrix& components, const Runs& runs, const Clusters& clusters,
                            const Matrix& whitening, ThreadPool& thread_pool) {
  const Index size = components.rows();
  const Matrix sums =
      sum_by_cluster(components, runs.estimates, clusters.labels, clusters.sizes, thread_pool);
  const Matrix centres = runs.estimates(clusters.centrotypes, Eigen::indexing::all);
  const Matrix correlations = compute_product_transposed(components, centres, &thread_pool);
  const std::vector<Index> assignment = solve_assignment(-correlations.cwiseAbs());

  Stability stability{.n_runs = static_cast<int>(runs.estimates.rows() / size),
                      .n_converged = runs.n_converged,
                      .index = Vector(size),
                      .central = compute_product(centres(assignment, Eigen::indexing::all),
                                                 whitening, &thread_pool)};
  for (Index i = 0; i < size; ++i) {
    const Index cluster = assignment[i];
    const Index n_members = clusters.sizes[cluster];
    const double margin =
        compute_mean_margin(sums.row(i), cluster, n_members, runs.estimates.rows() - n_members);
    stability.index[i] = std::clamp(std::min(margin, clusters.stability[cluster]), 0.0, 1.0);
    stability.cluster_sizes.push_back(n_members);
    if (correlations(i, cluster) < 0) stability.central.row(i) *= -1;
  }
  return stability;
}

Result fit_with_runs(const WhitenedData& data, const Options& options, int n_runs,
                     ThreadPool& thread_pool) {
  const Runs runs = run_on_resamples(data, options, n_runs, thread_pool);
  const Clusters clusters = cluster_estimates(runs.estimates, runs.estimates.cols(), thread_pool);

  Options refinement_options = options;
  refinement_options.subsample = false;  // A subsample would move the solution away from the start.
  Problem problem(*data.samples, {}, refinement_options, thread_pool);
  problem.has_tied_values = data.has_tied_values;
  Solution solution = run_solver(problem, make_start_from_centrotypes(runs.estimates, clusters));
  Result result =
      build_result(data, std::move(solution), problem.progress.summary, options, thread_pool);
  const Matrix components =
      compute_product(result.model.unmixing, data.whitening.dewhitening, &thread_pool);
  result.stability = compute_stability(components.rowwise().normalized(), runs, clusters,
                                       data.whitening.whitening, thread_pool);
  result.stability.resampling = options.resampling;
  if (runs.n_converged < n_runs) {
    result.findings.push_back(
        {.kind = Finding::Kind::not_converged,
         .message = std::format("{} of {} runs did not converge, so the stability indices may be "
                                "underestimates. Allow more iterations.",
                                n_runs - runs.n_converged, n_runs)});
  }
  return result;
}

}  // namespace

Result fit_runs(const WhitenedData& data, const Options& options, ThreadPool& thread_pool) {
  return fit_with_runs(data, options, options.n_runs, thread_pool);
}

std::vector<SweepStep> sweep_components(const Recording& recording, const Options& options,
                                        ThreadPool& thread_pool) {
  std::vector<Index> counts = options.sweep;
  std::ranges::sort(counts);
  Options step_options = options;
  step_options.on_iteration = {};
  step_options.preparation.variance_share = {};
  step_options.preparation.auto_components = false;
  std::vector<SweepStep> steps;
  for (const Index count : counts) {
    step_options.preparation.n_components = count;
    const WhitenedData data = whiten(recording, step_options.preparation, thread_pool);
    const Index size = data.samples->get_dimension_count();
    if (!steps.empty() && steps.back().n_components == size) continue;  // Capped by the rank.
    Vector index =
        fit_with_runs(data, step_options, options.n_runs > 1 ? options.n_runs : kDefaultSweepRuns,
                      thread_pool)
            .stability.index;
    steps.push_back({size, count_stable_components(index), std::move(index)});
  }
  return steps;
}

}  // namespace unmix
