// The one orchestrator of a fit: validate, preprocess, solve, diagnose.
#include "unmix/fit.h"

#include "diagnostics/build_result.h"
#include "pipeline/prepared_data.h"
#include "preprocessing/whiten.h"
#include "stability/runs.h"

namespace unmix {
namespace {

Result solve_and_diagnose(const WhitenedData& data, const Options& options,
                          ThreadPool& thread_pool) {
  if (options.n_runs > 1) return fit_runs(data, options, thread_pool);
  Summary summary;
  Solution solution = run_solver(data, *data.samples, options, thread_pool, summary);
  return build_result(data, std::move(solution), std::move(summary), options, thread_pool);
}

}  // namespace

WhitenedData whiten(const Recording& recording, const Preparation& preparation,
                    const Execution& execution) {
  // The method is not known yet; this one takes every preparation.
  validate_options(
      {.method = Method::picard_o, .preparation = preparation, .execution = execution});
  ThreadPool thread_pool(execution);
  return whiten(recording, preparation, thread_pool);
}

Result fit(const WhitenedData& data, const Options& options) {
  validate_options(options);
  if (!options.sweep.empty()) {
    throw OptionError("options.sweep must be empty in fit(WhitenedData); call fit(Recording)");
  }
  ThreadPool thread_pool(options.execution);
  return solve_and_diagnose(data, options, thread_pool);
}

Result fit(const Recording& recording, const Options& options) {
  validate_options(options);
  ThreadPool thread_pool(options.execution);
  Result result =
      solve_and_diagnose(whiten(recording, options.preparation, thread_pool), options, thread_pool);
  if (!options.sweep.empty()) result.sweep = sweep_components(recording, options, thread_pool);
  return result;
}

DatasetFit fit_dataset(const Dataset& dataset, const FitPlan& plan, Options options) {
  validate_options(options);
  const PreparedData data(dataset, plan, std::move(options.preparation), options.execution);
  options.preparation = data.get_preparation();
  Result result = fit(*data.get_recording(), options);
  data.finalise_result(result);
  return {std::move(result), data.get_recording(), std::move(options.preparation.leave_out),
          data.get_notes()};
}

}  // namespace unmix
