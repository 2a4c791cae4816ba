#include "solvers/solvers.h"

#include <format>

#include "core/random.h"
#include "linalg/linalg.h"
#include "linalg/rotations.h"
#include "solvers/solver_table.h"
#include "solvers/tuning.h"

namespace unmix {
namespace {

/// A random rotation whose rows are linear combinations of samples. It is equivariant, so the
/// optimisation path does not depend on the order or the units of the channels.
Matrix generate_random_start(Problem& problem) {
  const Matrix samples = problem.samples.gather_values(Selection::make_stratified(
      tuning::kRandomStartSamplesPerDimension * problem.samples.get_dimension_count() +
      tuning::kRandomStartBaseSamples));
  const Index size = samples.rows();
  Random random(problem.options.seed);
  const auto draw_uniform = [&] { return random.draw_signed_uniform(); };
  Matrix combinations = compute_product_transposed(
      Matrix::NullaryExpr(size, samples.cols(), draw_uniform), samples, &problem.thread_pool);
  // The samples of sparse sources may not span the space.
  combinations += 1e-9 * Matrix::NullaryExpr(size, size, draw_uniform);
  return compute_polar_factor(combinations, &problem.thread_pool);
}

TerminationReason get_termination_reason(const Problem& problem, const Solution& solution) {
  using enum TerminationReason;
  if (!solution.converged)
    return problem.progress.is_at_iteration_limit() ? max_iterations : no_descent;
  return problem.options.stop_rule == StopRule::step ? step_tolerance : solution.convergence_rule;
}

/// `start` in whitened coordinates; empty if `start` is empty.
Matrix whiten_initial_matrix(const Whitening& whitening, const Matrix& start,
                             ThreadPool& thread_pool) {
  if (start.size() == 0) return {};
  const Matrix& reference = whitening.whitening;
  if (start.rows() != reference.rows() || start.cols() != reference.cols()) {
    throw OptionError(
        std::format("start: the matrix is {} x {}, but must be {} x {}, components x channels",
                    start.rows(), start.cols(), reference.rows(), reference.cols()));
  }
  Matrix white = compute_product(start, whitening.dewhitening, &thread_pool);
  if (!(invert_matrix(white.rowwise().normalized(), &thread_pool).cwiseAbs().array() < 1e14)
           .all()) {
    throw OptionError("start: the rows of the matrix must be linearly independent on this data");
  }
  return white;
}

void check_densities(const Options& options, Index n_components) {
  const Index count = std::ssize(options.densities);
  if (count <= 1 || count == n_components) return;
  throw OptionError(
      std::format("densities: got {} entries; expected 1, or one for each of the {} components",
                  count, n_components));
}

}  // namespace

Solution run_solver(Problem& problem, Matrix start) {
  const Options& options = problem.options;
  const Solver& solver = get_solver(options.method);
  Summary& summary = problem.progress.summary;
  summary.method = options.method;
  summary.tolerance = options.tolerance.value_or(solver.default_tolerance);
  summary.n_samples = problem.samples.get_sample_count();
  if (start.size() == 0) start = generate_random_start(problem);
  Solution solution = solver.solve(problem, start, summary.tolerance);
  summary.converged = solution.converged;
  summary.termination_reason = get_termination_reason(problem, solution);
  return solution;
}

Solution run_solver(const WhitenedData& data, const Samples& samples, const Options& options,
                    ThreadPool& thread_pool, Summary& summary) {
  check_densities(options, samples.get_dimension_count());
  Problem problem(samples, data.covariance, options, thread_pool);
  problem.has_tied_values = data.has_tied_values;
  Solution solution =
      run_solver(problem, whiten_initial_matrix(data.whitening, options.start, thread_pool));
  summary = std::move(problem.progress.summary);
  return solution;
}

}  // namespace unmix
