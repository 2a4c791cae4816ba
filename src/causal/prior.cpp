#include "causal/prior.h"

#include <algorithm>
#include <array>
#include <format>

namespace unmix::causal {
namespace {

Index validate_variable_index(Index variable, Index n_variables) {
  if (variable >= 0 && variable < n_variables) return variable;
  throw OptionError(std::format("the prior knowledge names column {}, but the columns are 0 to {}",
                                variable, n_variables - 1));
}

Relation make_relation(const std::vector<VariablePair>& links, Index n_variables) {
  Relation relation(n_variables);
  for (const VariablePair link : links) {
    relation.add_pair(validate_variable_index(link.cause, n_variables),
                      validate_variable_index(link.effect, n_variables));
  }
  return relation;
}

void check_consistency(const Prior& prior, const Recording& recording) {
  const auto describe_variable = [&](Index variable) {
    return describe_columns(recording, std::array{variable});
  };
  for (Index cause = 0; cause < recording.n_channels(); ++cause) {
    for (const Index effect : prior.required.find_descendants(cause)) {
      if (prior.required(effect, cause)) {
        Variables cycle = prior.required.find_descendants(cause);
        std::erase_if(cycle, [&](Index other) { return !prior.required.has_path(other, cause); });
        throw OptionError(
            std::format("the prior knowledge contradicts itself: the required paths form a cycle "
                        "through {}",
                        describe_columns(recording, cycle)));
      }
      if (effect != cause && prior.forbidden(cause, effect)) {
        throw OptionError(
            std::format("the prior knowledge contradicts itself: it both requires and forbids a "
                        "path from {} to {}",
                        describe_variable(cause), describe_variable(effect)));
      }
    }
  }
}

/// Returns each variable for which `predicate(other, variable)` is true for every other variable.
template <class Predicate>
Variables filter_by_all_pairs(const Variables& variables, const Predicate& predicate) {
  Variables chosen;
  for (const Index variable : variables) {
    const auto satisfies_predicate = [&](Index other) {
      return other == variable || predicate(other, variable);
    };
    if (std::ranges::all_of(variables, satisfies_predicate)) chosen.push_back(variable);
  }
  return chosen;
}

Variables find_soft_candidates(const Prior& prior, const Variables& remaining) {
  Variables exogenous = filter_by_all_pairs(remaining, prior.forbidden);
  if (!exogenous.empty()) return exogenous;
  Variables candidates = filter_by_all_pairs(
      remaining, [&](Index other, Index variable) { return !prior.required(other, variable); });
  for (const Index sink : filter_by_all_pairs(remaining, [&](Index other, Index variable) {
         return prior.forbidden(variable, other);
       })) {
    std::erase(candidates, sink);
  }
  return candidates.empty() ? remaining : candidates;
}

}  // namespace

Prior check_prior(const PriorKnowledge& knowledge, const Recording& recording) {
  const Index n_variables = recording.n_channels();
  Prior prior{.required = make_relation(knowledge.required_paths, n_variables),
              .forbidden = make_relation(knowledge.forbidden_paths, n_variables),
              .soft = knowledge.soft};
  for (Index other = 0; other < n_variables; ++other) {
    for (const Index variable : knowledge.without_causes) {
      prior.forbidden.add_pair(other, validate_variable_index(variable, n_variables));
    }
    for (const Index variable : knowledge.without_effects) {
      prior.forbidden.add_pair(validate_variable_index(variable, n_variables), other);
    }
  }
  if (!prior.soft) check_consistency(prior, recording);
  return prior;
}

Variables find_root_candidates(const Prior& prior, const Variables& remaining) {
  if (prior.soft) return find_soft_candidates(prior, remaining);
  // A path that is forbidden in only one direction orders its effect first.
  Variables candidates = filter_by_all_pairs(remaining, [&](Index other, Index variable) {
    return !prior.required(other, variable) &&
           (!prior.forbidden(variable, other) || prior.forbidden(other, variable));
  });
  if (!candidates.empty()) return candidates;
  // Those order constraints can form a cycle even if the prior is consistent.
  return filter_by_all_pairs(
      remaining, [&](Index other, Index variable) { return !prior.required(other, variable); });
}

bool is_known_unaffected(const Prior& prior, Index variable, const Variables& candidates) {
  return prior.soft && std::ranges::all_of(candidates, [&](Index candidate) {
           return candidate != variable && prior.forbidden(candidate, variable);
         });
}

}  // namespace unmix::causal
