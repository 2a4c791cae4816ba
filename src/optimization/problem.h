// The input of every solver: the samples, the growing subsamples and the iteration history.
#pragma once

#include <chrono>
#include <utility>

#include "backends/samples.h"
#include "unmix/fit.h"

namespace unmix {

/// Variants of the solvers, resolved once from the options.
struct SolverModes {
  /// The solvers follow the published algorithm without acceleration heuristics, because on real
  /// data the optimisation path determines which of many local optima is reached. Set if
  /// `options.start` is given and `options.subsample` is off.
  bool uses_published_algorithm = false;
  /// The adaptive solver shortens its pair search, as in the runs of a stability analysis. Set if
  /// `options.tolerance` is at least `tuning::kLooseTolerance`.
  bool is_approximate = false;
};

/// The iterations of one fit. `summary.history` is only a log: no solver reads it.
class Progress {
 public:
  explicit Progress(const Options& options) : options_(options) {}

  /// Records the state before the first step, or after a change of the samples or the objective.
  void replace_last_iteration(double loss, double gradient, Index n_samples);
  /// Records the state after a step.
  void record_iteration(double loss, double gradient, Index n_samples);
  /// Continues with the method, tolerance and iterations of the nested fit `restart`. All previous
  /// iterations become the warm-up.
  void record_restart(const Summary& restart);
  /// Whether the state before the first step has been recorded.
  [[nodiscard]] bool has_started() const { return has_started_; }
  [[nodiscard]] bool is_at_iteration_limit() const {
    return summary.n_iterations >= options_.max_iterations;
  }

  Summary summary;

 private:
  void append_history(double loss, double gradient, Index n_samples);

  const Options& options_;
  bool has_started_ = false;
  std::chrono::steady_clock::time_point start_time_ = std::chrono::steady_clock::now();
};

class Problem;

/// All samples, or a subset of them that is whitened separately.
class Subsample {
 public:
  Subsample(Problem& problem, const Samples& samples, Matrix whitening = {})
      : problem_(problem), samples_(samples), whitening_(std::move(whitening)) {}

  PassStatistics compute_pass_statistics(PassRequest request);

  /// Returns the sources of at most `count` stratified samples, one source per row. `unmixing` is
  /// square.
  Matrix compute_sources(const Matrix& unmixing, Index count);

  [[nodiscard]] Problem& get_problem() const { return problem_; }
  [[nodiscard]] Index get_sample_count() const { return samples_.get_sample_count(); }
  [[nodiscard]] bool is_full_data() const;

  /// The approximate standard error of a mean over these samples, and of an entry of the unmixing
  /// matrix.
  [[nodiscard]] double get_standard_error() const;

  /// Sampling error limits the accuracy of a fit to a subsample, so a step with a smaller root mean
  /// square than this ends the fit. 0 for the full data.
  [[nodiscard]] double get_min_step_size() const;

 private:
  [[nodiscard]] Matrix apply_whitening(Matrix unmixing) const;

  Problem& problem_;
  const Samples& samples_;
  Matrix whitening_;
};

class Problem {
 public:
  /// `covariance` is that of `all_samples`; empty means the identity.
  Problem(const Samples& all_samples, Matrix covariance, const Options& fit_options,
          ThreadPool& fit_thread_pool);

  /// Calls `solve(subsample)` for growing subsamples of at least `min_samples` samples, and then
  /// for the full data. Stops early if `solve` returns false.
  void for_each_subsample(const std::function<bool(Subsample&)>& solve, Index min_samples = 0);

  /// Calls `callback` with about `count` stratified samples, or with the full data if that is not
  /// much larger.
  void with_subsample(Index count, const std::function<void(Subsample&)>& callback);

  Subsample get_full_data() { return {*this, samples}; }

  [[nodiscard]] bool is_whitened() const { return covariance_.size() == 0; }

  /// E y y^T of the sources.
  [[nodiscard]] Matrix compute_source_covariance(const Matrix& unmixing) const;

  /// The relative rounding error of the passes.
  [[nodiscard]] double get_rounding_error() const;

  /// Switches to float64 passes. Returns false if they were already in use.
  bool raise_precision();

  const Samples& samples;
  const Options& options;
  const SolverModes modes;
  ThreadPool& thread_pool;
  Progress progress;
  Precision precision;
  /// As in `WhitenedData`.
  bool has_tied_values = false;

 private:
  Matrix covariance_;
};

/// Detects when rounding error prevents the gradient from decreasing.
class StallDetector {
 public:
  /// `gradient_floor` is approximately the smallest gradient that the passes can resolve.
  bool is_stalled(double gradient, double gradient_floor);

 private:
  double min_gradient_ = 0;
  int n_stalled_iterations_ = 0;
};

}  // namespace unmix
