#pragma once

#include "causal/relation.h"
#include "unmix/causal.h"

namespace unmix::causal {

/// Validated `PriorKnowledge`, as relations of (cause, effect) pairs.
struct Prior {
  Relation required;
  Relation forbidden;
  bool soft = false;
};

/// Throws an `OptionError` that names the columns of a contradiction.
Prior check_prior(const PriorKnowledge& knowledge, const Recording& recording);

/// Returns the variables of `remaining` that `prior` allows to be first in the order.
Variables find_root_candidates(const Prior& prior, const Variables& remaining);

/// Whether `prior` is soft and forbids a path from every candidate to `variable`.
bool is_known_unaffected(const Prior& prior, Index variable, const Variables& candidates);

}  // namespace unmix::causal
