#include "core/jobs.h"

#include <algorithm>
#include <atomic>

namespace unmix {

void run_jobs(ThreadPool& thread_pool, Index n_jobs,
              const std::function<void(Index job, const Execution& execution)>& job,
              const std::function<void(int n_done)>& on_progress) {
  const auto n_threads =
      static_cast<int>(thread_pool.size() / std::clamp<Index>(n_jobs, 1, thread_pool.size()));
  std::atomic<bool> is_stop_requested = false;
  std::atomic<int> n_done = 0;
  thread_pool.run_tasks(n_jobs, [&](Index index, int worker) {
    // Only the calling thread may poll the stop callback. Other workers read `is_stop_requested`.
    const auto should_stop = [&] {
      try {
        if (worker == 0) thread_pool.throw_if_stop_requested();
      } catch (const Interrupted&) {
        is_stop_requested = true;
      }
      return is_stop_requested.load();
    };
    job(index, {.n_threads = n_threads, .should_stop = should_stop});
    ++n_done;
    if (worker == 0 && on_progress) on_progress(n_done);
  });
}

}  // namespace unmix
