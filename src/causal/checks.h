#pragma once

#include "causal/table.h"
#include "unmix/causal.h"

namespace unmix::causal {

/// Tests the model's assumption that the residuals of `graph` are non-Gaussian and independent.
AssumptionChecks check_residuals(const Table& table, const CausalGraph& graph,
                                 ThreadPool& thread_pool);

/// Returns the findings for the failed `checks`.
std::vector<Finding> make_check_findings(const AssumptionChecks& checks,
                                         const Recording& recording);

/// Reports the rows that an ICA fit would exclude as glitches. In a table of measurements they may
/// be valid, so `read_table` includes them.
std::vector<Finding> find_outlying_rows(const Recording& recording, ThreadPool& thread_pool);

}  // namespace unmix::causal
