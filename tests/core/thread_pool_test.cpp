#include "core/thread_pool.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <latch>
#include <string>

#include "core/blocks.h"

namespace unmix {
namespace {

TEST(ThreadPool, RunsEachTaskOnceWithUniqueWorkerIndices) {
  ThreadPool thread_pool({.n_threads = 4});
  std::vector<std::atomic<int>> busy(thread_pool.size());
  for (Index n_tasks = 0; n_tasks < 60; ++n_tasks) {
    std::vector<int> runs(n_tasks);
    thread_pool.run_tasks(n_tasks, [&](Index task, int worker) {
      EXPECT_EQ(busy.at(worker)++, 0);
      EXPECT_TRUE(task > 0 || worker == 0) << "task 0 must run on the calling thread";
      ++runs[task];
      --busy[worker];
    });
    EXPECT_EQ(std::ranges::count(runs, 1), n_tasks);
  }
}

TEST(ThreadPool, RunsTasksConcurrently) {
  ThreadPool thread_pool({.n_threads = 3});
  std::latch all_running(3);
  std::vector<int> workers(3);
  thread_pool.run_tasks(3, [&](Index task, int worker) {
    workers[task] = worker;
    all_running.arrive_and_wait();
  });
  std::ranges::sort(workers);
  EXPECT_EQ(workers, (std::vector{0, 1, 2}));
}

TEST(ThreadPool, RethrowsLowestTaskErrorAndRemainsUsable) {
  ThreadPool thread_pool({.n_threads = 4});
  for (int repeat = 0; repeat < 20; ++repeat) {
    std::string message;
    try {
      thread_pool.run_tasks(100, [](Index task, int) {
        if (task >= 17) throw InputError(std::to_string(task));
      });
    } catch (const InputError& error) {
      message = error.what();
    }
    EXPECT_EQ(message, "17");
  }
}

TEST(ThreadPool, PollsShouldStopOnlyOnCallingThread) {
  for (const int n_threads : {1, 3}) {
    std::atomic<bool> is_polled = false;
    const auto should_stop = [&, caller = std::this_thread::get_id()] {
      EXPECT_EQ(std::this_thread::get_id(), caller);
      is_polled = true;
      is_polled.notify_all();
      return true;
    };
    ThreadPool thread_pool({.n_threads = n_threads, .should_stop = should_stop});
    // The other workers block, so that they can't finish every task before the caller runs one.
    EXPECT_THROW(thread_pool.run_tasks(100, [&](Index, int) { is_polled.wait(false); }),
                 Interrupted);
  }
}

TEST(BlockPartition, TilesCoverSamplesInOrderAndArePanelAligned) {
  for (const Index n_samples : {1, 63, 64, 65, 769, 5000, 1'000'003}) {
    for (const Index work : {0, 100, 1'000'000}) {
      const BlockPartition blocks(n_samples, work, 700);
      Index next = 0;
      for (Index block = 0; block < blocks.get_block_count(); ++block) {
        blocks.for_each_tile(block, [&](Range tile) {
          EXPECT_EQ(tile.begin, next);
          EXPECT_EQ(tile.begin % kPanel, 0);
          EXPECT_GT(tile.size(), 0);
          EXPECT_LE(tile.size(), blocks.get_tile_size());
          next = tile.end;
        });
      }
      EXPECT_EQ(next, n_samples);
    }
  }
}

TEST(BlockPartition, SumsAreBitIdenticalForAnyThreadCount) {
  // The larger `n_sums` makes the blocks run in several batches.
  for (const Index n_sums : {3, 100'000}) {
    const auto add_block = [&](Index block, double* sums, Scratch&) {
      for (Index k = 0; k < n_sums; ++k) sums[k] += 1 / static_cast<double>(1 + block + k);
    };
    ThreadPool serial_pool({.n_threads = 1});
    const std::vector<double> expected = sum_blocks(serial_pool, 23, n_sums, add_block);
    EXPECT_NEAR(expected[0], 3.7342915110868, 1e-12);  // The 23rd harmonic number.
    for (const int n_threads : {2, 5}) {
      ThreadPool thread_pool({.n_threads = n_threads});
      EXPECT_TRUE(sum_blocks(thread_pool, 23, n_sums, add_block) == expected);
    }
  }
}

}  // namespace
}  // namespace unmix
