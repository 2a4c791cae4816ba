#pragma once

#include "causal/prior.h"

namespace unmix::causal {

/// DirectLiNGAM's order (Shimizu et al. 2011), by the likelihood ratios of Hyvärinen and Smith
/// (2013), or for `CausalMethod::kernel` by kernel mutual information.
Variables compute_direct_order(const Table& table, const Prior& prior, CausalMethod method,
                               ThreadPool& thread_pool);

}  // namespace unmix::causal
