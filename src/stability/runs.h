#pragma once

#include "core/thread_pool.h"
#include "unmix/fit.h"

namespace unmix {

/// Fits `options.n_runs` resamples from independent starts and clusters their components. The
/// centrotype of each cluster is then refined on all samples, so that the model is as accurate as a
/// single fit.
Result fit_runs(const WhitenedData& data, const Options& options, ThreadPool& thread_pool);

/// The stability of the clusters for each number of components in `options.sweep`.
std::vector<SweepStep> sweep_components(const Recording& recording, const Options& options,
                                        ThreadPool& thread_pool);

}  // namespace unmix
