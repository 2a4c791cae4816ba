#pragma once

#include "causal/table.h"

namespace unmix::causal {

/// Throws an `InputError` that names the invalid columns. If `skipped` is not null, rows with
/// missing values are excluded instead, and a finding is appended to it.
Table read_table(const Recording& recording, ThreadPool& thread_pool,
                 std::vector<Finding>* skipped = nullptr);

}  // namespace unmix::causal
