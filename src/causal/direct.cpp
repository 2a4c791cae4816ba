#include "causal/direct.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>

#include "causal/gram.h"
#include "kernels/entropy_sums.h"

namespace unmix::causal {
namespace {

/// The residual standard deviation of a standardised variable regressed on one other.
double compute_residual_deviation(double correlation) {
  return std::sqrt(std::max(1 - correlation * correlation, 1e-15));
}

/// The variables that are not ordered yet, with the ordered ones regressed out.
class UnorderedVariables {
 public:
  UnorderedVariables(const Table& table, const Prior& prior, ThreadPool& thread_pool)
      : prior_(prior),
        thread_pool_(thread_pool),
        values_(table.values),
        correlation_(table.correlation),
        variables_(make_variable_indices(table.n_variables())),
        negentropy_(table.n_variables()),
        scale_(Vector::Ones(table.n_variables())),
        penalties_(Matrix::Zero(table.n_variables(), table.n_variables())) {
    thread_pool_.run_tasks(table.n_variables(),
                           [&](Index variable, int /*worker*/) { update_negentropy(variable); });
  }

  [[nodiscard]] const Variables& get_variables() const { return variables_; }

  void regress_out_variable(Index first) {
    std::erase(variables_, first);
    penalties_.col(first).setZero();
    const Vector correlations = correlation_.row(first);
    const Vector deviations = correlations.unaryExpr(&compute_residual_deviation);
    scale_.array() *= deviations.array();
    thread_pool_.run_tasks(std::ssize(variables_), [&](Index index, int /*worker*/) {
      const Index i = variables_[index];
      values_.row(i) =
          (values_.row(i) - correlations[i] * values_.row(first)) * (1 / deviations[i]);
      for (const Index j : variables_) {
        correlation_(i, j) = (correlation_(i, j) - correlations[i] * correlations[j]) /
                             (deviations[i] * deviations[j]);
      }
      update_negentropy(i);
    });
  }

  /// Returns the candidate with the minimum penalty sum. Penalties are non-negative, so a candidate
  /// is pruned once its partial sum exceeds the best sum. Pairs are evaluated in descending order
  /// of their previous penalty, so pruning occurs after a few pairs. The result is exact.
  Index select_first_by_entropy(Variables candidates) {
    for (const Index variable : variables_) {
      is_unaffected_[variable] = is_known_unaffected(prior_, variable, candidates);
    }
    Vector sums = penalties_.rowwise().sum();
    std::ranges::stable_sort(candidates, {}, [&](Index variable) { return sums[variable]; });
    const Index initial_candidate = candidates.front();
    thread_pool_.run_tasks(std::ssize(variables_), [&](Index index, int /*worker*/) {
      update_penalty(initial_candidate, variables_[index]);
    });
    sums[initial_candidate] = penalties_.row(initial_candidate).sum();

    std::atomic<double> best = sums[initial_candidate];
    thread_pool_.run_tasks(std::ssize(candidates) - 1, [&](Index index, int /*worker*/) {
      const Index candidate = candidates[index + 1];
      const double sum = sums[candidate] = sum_penalties(candidate, best);
      for (double observed = best; sum < observed && !best.compare_exchange_weak(observed, sum);) {
      }
    });
    return std::ranges::min(candidates, {}, [&](Index i) { return std::pair(sums[i], i); });
  }

  /// Returns the candidate with the minimum kernel mutual information with the other variables'
  /// residuals on it.
  Index select_first_by_kernel(const Variables& candidates) {
    Vector sums(std::ssize(candidates));
    thread_pool_.run_tasks(sums.size(), [&](Index index, int /*worker*/) {
      const Index i = candidates[index];
      const KernelInformation information(scale_[i] * values_.row(i));
      sums[index] = 0;
      for (const Index j : variables_) {
        if (j == i) continue;
        sums[index] += information.compute_mutual_information(
            scale_[j] * (values_.row(j) - correlation_(i, j) * values_.row(i)));
      }
    });
    return candidates[std::ranges::min_element(sums) - sums.begin()];
  }

 private:
  /// The negentropy of a x_i + b x_j, which has unit variance. The constants are those of Hyvärinen
  /// and Smith: more precise ones would resolve near-ties differently from other implementations.
  [[nodiscard]] double compute_negentropy(double a, Index i, double b, Index j) const {
    const auto sums =
        kernels::compute_entropy_sums(a, &values_(i, 0), b, &values_(j, 0), values_.cols());
    const auto count = static_cast<double>(values_.cols());
    return 79.047 * std::pow(sums.log_cosh / count - 0.37457, 2) +
           7.4129 * std::pow(sums.skew / count, 2);
  }

  [[nodiscard]] double compute_residual_negentropy(Index effect, Index cause) const {
    const double correlation = correlation_(effect, cause);
    const double scale = 1 / compute_residual_deviation(correlation);
    return compute_negentropy(scale, effect, -correlation * scale, cause);
  }

  void update_negentropy(Index variable) {
    negentropy_[variable] = compute_negentropy(1, variable, 0, variable);
  }

  /// The squared log-likelihood ratio in favour of `j` causing `i`, or 0 if the ratio is negative.
  double update_penalty(Index i, Index j) {
    if (i == j) return 0;
    const double forwards =
        negentropy_[i] + (is_unaffected_[j] ? negentropy_[j] : compute_residual_negentropy(j, i));
    const double backwards = negentropy_[j] + compute_residual_negentropy(i, j);
    return penalties_(i, j) = std::pow(std::max(backwards - forwards, 0.0), 2);
  }

  /// Returns infinity as soon as the partial sum exceeds `bound`.
  double sum_penalties(Index i, const std::atomic<double>& bound) {
    Variables others = variables_;
    const auto get_priority = [&](Index j) {
      return std::pair(penalties_(i, j), std::abs(correlation_(i, j)));
    };
    std::ranges::make_heap(others, {}, get_priority);
    for (double sum = 0; !others.empty(); others.pop_back()) {
      std::ranges::pop_heap(others, {}, get_priority);
      sum += update_penalty(i, others.back());
      if (sum > bound * (1 + 1e-9)) return std::numeric_limits<double>::infinity();
    }
    return penalties_.row(i).sum();  // A fixed summation order, independent of thread timing.
  }

  const Prior& prior_;
  ThreadPool& thread_pool_;
  Matrix values_;  // Standardised again after each step.
  Matrix correlation_;
  Variables variables_;
  Vector negentropy_;
  Vector scale_;      // The standard deviations of `values_` without that standardisation.
  Matrix penalties_;  // The last computed values, possibly from an earlier step.
  std::vector<bool> is_unaffected_ = std::vector<bool>(variables_.size());
};

}  // namespace

Variables compute_direct_order(const Table& table, const Prior& prior, CausalMethod method,
                               ThreadPool& thread_pool) {
  UnorderedVariables unordered(table, prior, thread_pool);
  Variables order;
  while (!unordered.get_variables().empty()) {
    const Variables candidates = find_root_candidates(prior, unordered.get_variables());
    if (candidates.size() == 1) {
      order.push_back(candidates.front());
    } else if (method == CausalMethod::kernel) {
      order.push_back(unordered.select_first_by_kernel(candidates));
    } else {
      order.push_back(unordered.select_first_by_entropy(candidates));
    }
    unordered.regress_out_variable(order.back());
  }
  return order;
}

}  // namespace unmix::causal
