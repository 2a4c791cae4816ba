// Least squares fails if a few rows account for most of a residual's variance, as with glitches or
// heavy-tailed noise. Excluding the rows in which any noise term is large preserves the
// independence of the terms, so the same graph holds on the remaining rows.
#pragma once

#include <optional>

#include "causal/table.h"

namespace unmix::causal {

/// Returns `table` without the rows in which a residual under `effects` is an outlier. Returns
/// nullopt if those rows contribute little variance, or if too few rows remain.
std::optional<Table> remove_outlier_rows(const Table& table, const Matrix& effects,
                                         ThreadPool& thread_pool);

/// The order search's cost of `effects` on all rows. It consists of entropies, which are robust to
/// outliers.
double compute_graph_cost(const Table& table, const Matrix& effects, ThreadPool& thread_pool);

}  // namespace unmix::causal
