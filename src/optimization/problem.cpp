#include "optimization/problem.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "linalg/rotations.h"
#include "optimization/tuning.h"

namespace unmix {
namespace {

/// From a random start, about m^2 samples are needed to distinguish m sources from sampling noise.
Index compute_min_subsample_size(Index n_dimensions) {
  return std::max<Index>({tuning::kMinSubsampleSize,
                          tuning::kSubsampleSizePerDimension * n_dimensions,
                          tuning::kQuadraticSubsampleNumerator * n_dimensions * n_dimensions /
                              tuning::kQuadraticSubsampleDenominator});
}

/// The size of the subsample that follows one of `count` samples and `n_steps` iterations.
Index compute_next_subsample_size(Index count, int n_steps, Index n_samples) {
  // Fast convergence means that the optimum is close, so `count` grows by a larger factor.
  const Index min_count =
      n_steps <= tuning::kFastConvergenceSteps
          ? tuning::kFastSubsampleGrowth * count
          : tuning::kSubsampleGrowthNumerator * count / tuning::kSubsampleGrowthDenominator;
  // Sizes are derived by division from `n_samples`, since the last subsample costs most.
  Index next = n_samples;
  while (next / tuning::kSubsampleGrowthFactor >= min_count) next /= tuning::kSubsampleGrowthFactor;
  return next;
}

SolverModes resolve_solver_modes(const Options& options) {
  return {.uses_published_algorithm = options.start.size() > 0 && !options.subsample,
          .is_approximate = options.tolerance && *options.tolerance >= tuning::kLooseTolerance};
}

}  // namespace

void Progress::append_history(double loss, double gradient, Index n_samples) {
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_time_;
  summary.history.push_back({loss, gradient, n_samples, elapsed.count()});
  summary.gradient = gradient;
  has_started_ = true;
}

void Progress::replace_last_iteration(double loss, double gradient, Index n_samples) {
  const bool is_start = !has_started_;
  if (!is_start) summary.history.pop_back();
  append_history(loss, gradient, n_samples);
  if (is_start && options_.on_iteration) options_.on_iteration(summary.history.back());
}

void Progress::record_iteration(double loss, double gradient, Index n_samples) {
  ++summary.n_iterations;
  append_history(loss, gradient, n_samples);
  if (options_.on_iteration) options_.on_iteration(summary.history.back());
}

void Progress::record_restart(const Summary& restart) {
  summary.method = restart.method;
  summary.tolerance = restart.tolerance;
  summary.n_warm_up = static_cast<int>(summary.history.size());
  for (const Iteration& iteration : restart.history) {
    record_iteration(iteration.loss, iteration.gradient, iteration.n_samples);
  }
}

Matrix Subsample::apply_whitening(Matrix unmixing) const {
  return whitening_.size() == 0 ? std::move(unmixing)
                                : compute_product(unmixing, whitening_, &problem_.thread_pool);
}

PassStatistics Subsample::compute_pass_statistics(PassRequest request) {
  const double pass_fraction =
      static_cast<double>(get_sample_count() * request.unmixing.rows()) /
      static_cast<double>(problem_.samples.get_sample_count() * samples_.get_dimension_count());
  problem_.progress.summary.n_passes += pass_fraction;
  request.unmixing = apply_whitening(std::move(request.unmixing));
  request.precision = problem_.precision;
  PassStatistics statistics = samples_.compute_statistics(request, problem_.thread_pool);
  if (request.cross == PassRequest::Cross::samples)
    statistics.cross = apply_whitening(std::move(statistics.cross));
  return statistics;
}

Matrix Subsample::compute_sources(const Matrix& unmixing, Index count) {
  Matrix values = samples_.gather_values(Selection::make_stratified(count));
  multiply_in_place(apply_whitening(unmixing), values, &problem_.thread_pool);
  return values;
}

bool Subsample::is_full_data() const { return &samples_ == &problem_.samples; }

double Subsample::get_standard_error() const {
  return 1 / std::sqrt(static_cast<double>(get_sample_count()));
}

double Subsample::get_min_step_size() const {
  return is_full_data() ? 0 : get_standard_error() / tuning::kMinStepDivisor;
}

Problem::Problem(const Samples& all_samples, Matrix covariance, const Options& fit_options,
                 ThreadPool& fit_thread_pool)
    : samples(all_samples),
      options(fit_options),
      modes(resolve_solver_modes(fit_options)),
      thread_pool(fit_thread_pool),
      progress(fit_options),
      precision(all_samples.get_precision()),
      covariance_(std::move(covariance)) {}

void Problem::for_each_subsample(const std::function<bool(Subsample&)>& solve, Index min_samples) {
  // A fixed `learning_rate` cannot compensate for the extra steps that a change of samples costs.
  const bool uses_subsamples = options.subsample && !options.learning_rate;
  Index count = std::max(min_samples, compute_min_subsample_size(samples.get_dimension_count()));
  while (uses_subsamples &&
         tuning::kMinScheduledSubsampleRatio * count <= samples.get_sample_count() &&
         !progress.is_at_iteration_limit()) {
    const int initial_iteration_count = progress.summary.n_iterations;
    bool should_continue = true;
    with_subsample(count, [&](Subsample& subsample) {
      if (!subsample.is_full_data()) should_continue = solve(subsample);
    });
    if (!should_continue) return;
    count = compute_next_subsample_size(
        count, progress.summary.n_iterations - initial_iteration_count, samples.get_sample_count());
  }
  Subsample subsample = get_full_data();
  solve(subsample);
}

void Problem::with_subsample(Index count, const std::function<void(Subsample&)>& callback) {
  if (is_whitened() && tuning::kMinSubsampleRatio * count <= samples.get_sample_count()) {
    const std::unique_ptr<Samples> selected =
        samples.select_subset(Selection::make_stratified(count), thread_pool);
    std::optional<Matrix> whitening =
        compute_inverse_square_root(selected->compute_covariance(thread_pool), &thread_pool);
    if (whitening && whitening->rowwise().norm().maxCoeff() < tuning::kMaxSubsampleWhiteningGain) {
      Subsample subsample(*this, *selected, std::move(*whitening));
      return callback(subsample);
    }
  }
  Subsample subsample = get_full_data();
  callback(subsample);
}

Matrix Problem::compute_source_covariance(const Matrix& unmixing) const {
  if (is_whitened()) return compute_product_transposed(unmixing, unmixing, &thread_pool);
  return compute_product_transposed(compute_product(unmixing, covariance_, &thread_pool), unmixing,
                                    &thread_pool);
}

double Problem::get_rounding_error() const {
  return precision == Precision::float32
             ? std::numeric_limits<float>::epsilon()
             : tuning::kFloat64RoundingEpsilons * std::numeric_limits<double>::epsilon();
}

bool Problem::raise_precision() {
  return std::exchange(precision, Precision::float64) != Precision::float64;
}

bool StallDetector::is_stalled(double gradient, double gradient_floor) {
  if (n_stalled_iterations_ == 0 || gradient < min_gradient_ || gradient > gradient_floor) {
    min_gradient_ = gradient;
    n_stalled_iterations_ = 0;
  }
  if (++n_stalled_iterations_ <= tuning::kMaxRoundingStallIterations) return false;
  n_stalled_iterations_ = 0;
  return true;
}

}  // namespace unmix
