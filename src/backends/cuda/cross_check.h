#pragma once

#include <set>

#include "backends/samples.h"

namespace unmix::cuda {

/// Compares a GPU's results with the CPU's on a subsample. A mismatch throws `Error`.
class CrossCheck {
 public:
  /// Small enough to be fast on the CPU, and not a multiple of the tile size.
  static Selection get_selection() { return Selection::make_stratified(2000); }

  /// `expected` holds the subsample on the CPU.
  explicit CrossCheck(std::unique_ptr<Samples> expected) : expected_(std::move(expected)) {}

  /// Whether no checked request has used the same code paths as `request`.
  [[nodiscard]] bool is_unchecked(const PassRequest& request) const;

  void compare_statistics(const PassRequest& request, const PassStatistics& actual,
                          ThreadPool& thread_pool);
  void compare_covariance(const Matrix& actual, ThreadPool& thread_pool) const;

 private:
  std::unique_ptr<Samples> expected_;
  std::set<std::vector<int>> checked_;
};

}  // namespace unmix::cuda
