#pragma once

#include "causal/prior.h"

namespace unmix::causal {

/// Estimates the graph on `options.n_resamples` resamples of the rows. Appends to `findings` if any
/// fit did not converge.
Bootstrap bootstrap_graph(const Table& table, const Prior& prior, const CausalOptions& options,
                          ThreadPool& thread_pool, std::vector<Finding>& findings);

}  // namespace unmix::causal
