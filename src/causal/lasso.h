#pragma once

#include "causal/prior.h"

namespace unmix::causal {

/// Selects each variable's parents among its predecessors in `order`, by the adaptive lasso (Zou
/// 2006) at the knot with the minimum BIC.
std::vector<Variables> select_lasso_parents(const Table& table, const Variables& order,
                                            const Prior& prior, ThreadPool& thread_pool);

}  // namespace unmix::causal
