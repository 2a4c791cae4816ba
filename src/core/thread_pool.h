#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "core/scratch.h"
#include "unmix/types.h"

namespace unmix {

/// The threads of one job. They start lazily and are joined by the destructor, so a forked child
/// inherits no stale threads. `run_tasks` is not thread-safe and must not be called from a task.
class ThreadPool {
 public:
  /// `worker` is in [0, size()) and is unique among concurrently running tasks.
  using Task = std::function<void(Index task, int worker)>;

  explicit ThreadPool(const Execution& execution = {});
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  [[nodiscard]] int size() const { return size_; }

  /// Runs tasks 0 to `n_tasks - 1`, with the calling thread as worker 0. If tasks throw, the
  /// remaining ones are skipped and the exception of the lowest task index is rethrown. Throws
  /// `Interrupted` if a stop is requested. Task 0 always runs on the calling thread, so it may poll
  /// `should_stop` itself.
  void run_tasks(Index n_tasks, const Task& task);

  /// Like `run_tasks`, but serial if the total `work`, in approximate multiply-adds, is too small
  /// to amortise the threading overhead.
  void parallel_for(Index n_tasks, Index work, const Task& task);

  /// Throws `Interrupted` if `should_stop` returns true. For long loops on the calling thread.
  void throw_if_stop_requested() const;

  /// Resets and returns the working memory of `worker`. Call it once per task.
  Scratch& acquire_scratch(int worker);
  /// Resets and returns the calling thread's working memory for data that its tasks share.
  Scratch& acquire_shared_scratch() { return acquire_scratch(size_); }

 private:
  void run_serially(Index n_tasks, const Task& task) const;
  void run_worker_loop(int worker);
  void run_unclaimed_tasks(int worker);
  void run_task(Index index, int worker);

  int size_;
  std::function<bool()> should_stop_;
  std::vector<Scratch> scratch_;

  const Task* task_ = nullptr;
  Index n_tasks_ = 0;
  std::atomic<Index> n_unclaimed_ = 0;
  std::atomic<Index> n_unfinished_ = 0;
  std::atomic<std::uint32_t> generation_ = 0;
  std::atomic<bool> is_shutting_down_ = false;

  std::mutex failure_mutex_;
  std::exception_ptr failure_;
  std::atomic<Index> failed_task_ = 0;

  std::vector<std::jthread> workers_;
};

}  // namespace unmix
