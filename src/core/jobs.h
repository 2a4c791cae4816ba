#pragma once

#include <functional>

#include "core/thread_pool.h"

namespace unmix {

/// Runs `n_jobs` independent jobs, such as fits, in parallel, with no synchronisation between their
/// steps. Each gets its own `Execution`, with an equal fraction of the pool's threads and the
/// pool's stop condition. The calling thread calls `on_progress`, if set, after each job that it
/// runs.
void run_jobs(ThreadPool& thread_pool, Index n_jobs,
              const std::function<void(Index job, const Execution& execution)>& job,
              const std::function<void(int n_done)>& on_progress);

}  // namespace unmix
