#include "core/thread_pool.h"

#include <hwy/cache_control.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <utility>

#ifdef __linux__
#include <sched.h>
#endif

#include "core/cgroup.h"

namespace unmix {
namespace {

// Passes follow each other within microseconds, and waking a sleeping thread takes about fifty.
constexpr std::chrono::microseconds kSpinTime{300};

int count_available_cores() {
  int cores = 0;
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) cores = CPU_COUNT(&allowed);
#endif
  // This reads a file, which takes longer than a small job.
  if (cores == 0) cores = static_cast<int>(std::thread::hardware_concurrency());
  // Threads beyond the quota would be throttled. Cached, since this reads several files.
  static const std::optional<Index> quota = read_cgroup_core_count();
  if (quota && *quota < cores) cores = static_cast<int>(*quota);
  // joblib sets this in its workers, to divide the cores among them.
  if (const char* text = std::getenv("OMP_NUM_THREADS")) {
    const long limit = std::strtol(text, nullptr, 10);
    if (limit > 0 && limit < cores) cores = static_cast<int>(limit);
  }
  return std::max(cores, 1);
}

template <class T>
void wait_for_change(const std::atomic<T>& value, T old) {
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  while (value.load() == old) {
    if (std::chrono::steady_clock::now() > deadline) return value.wait(old);
    hwy::Pause();
  }
}

}  // namespace

ThreadPool::ThreadPool(const Execution& execution)
    : size_(execution.n_threads > 0 ? execution.n_threads : count_available_cores()),
      should_stop_(execution.should_stop),
      scratch_(static_cast<std::size_t>(size_) + 1) {}

ThreadPool::~ThreadPool() {
  is_shutting_down_ = true;
  ++generation_;
  generation_.notify_all();
}

Scratch& ThreadPool::acquire_scratch(int worker) {
  Scratch& scratch = scratch_[static_cast<std::size_t>(worker)];
  scratch.reset();
  return scratch;
}

void ThreadPool::throw_if_stop_requested() const {
  if (should_stop_ && should_stop_()) throw Interrupted();
}

void ThreadPool::run_serially(Index n_tasks, const Task& task) const {
  for (Index index = 0; index < n_tasks; ++index) {
    throw_if_stop_requested();
    task(index, 0);
  }
}

void ThreadPool::parallel_for(Index n_tasks, Index work, const Task& task) {
  // Dispatching tasks to a running thread costs about 1 microsecond, starting a thread about 50.
  const Index min_work = workers_.empty() ? 20'000'000 : 500'000;
  work < min_work ? run_serially(n_tasks, task) : run_tasks(n_tasks, task);
}

void ThreadPool::run_tasks(Index n_tasks, const Task& task) {
  if (size_ == 1 || n_tasks <= 1) return run_serially(n_tasks, task);
  while (std::ssize(workers_) + 1 < std::min<Index>(size_, n_tasks)) {
    workers_.emplace_back(
        [this, worker = static_cast<int>(workers_.size()) + 1] { run_worker_loop(worker); });
  }
  task_ = &task;
  n_tasks_ = n_tasks;
  failed_task_ = n_tasks;
  n_unfinished_ = n_tasks;
  n_unclaimed_ = n_tasks - 1;
  ++generation_;
  generation_.notify_all();

  run_task(0, 0);
  // The caller waits for tasks, not for workers, so an unscheduled worker causes no delay.
  run_unclaimed_tasks(0);
  for (Index n_remaining = n_unfinished_; n_remaining > 0; n_remaining = n_unfinished_)
    wait_for_change(n_unfinished_, n_remaining);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void ThreadPool::run_worker_loop(int worker) {
  for (std::uint32_t last_generation = generation_; !is_shutting_down_;
       last_generation = generation_) {
    run_unclaimed_tasks(worker);
    wait_for_change(generation_, last_generation);
  }
}

void ThreadPool::run_unclaimed_tasks(int worker) {
  for (Index n_remaining = n_unclaimed_--; n_remaining > 0; n_remaining = n_unclaimed_--)
    run_task(n_tasks_ - n_remaining, worker);
}

void ThreadPool::run_task(Index index, int worker) {
  try {
    if (index < failed_task_) {
      if (worker == 0) throw_if_stop_requested();
      (*task_)(index, worker);
    }
  } catch (...) {
    const std::lock_guard lock(failure_mutex_);
    if (index < failed_task_) {
      failed_task_ = index;
      failure_ = std::current_exception();
    }
  }
  if (--n_unfinished_ == 0) n_unfinished_.notify_one();
}

}  // namespace unmix
