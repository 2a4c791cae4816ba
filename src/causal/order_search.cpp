#include "causal/order_search.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>

#include "causal/regression.h"
#include "measures/spacing_entropy.h"

namespace unmix::causal {
namespace {

/// The multiply-add budget per sample for the moves of one variable. A sparse graph uses a small
/// fraction of it. In a dense graph it limits the move distance; otherwise the time would grow with
/// the sixth power of the variable count.
constexpr Index kWorkBudgetPerSample = 16384;
/// The minimum sample count used to compute the budget.
constexpr Index kMinBudgetSamples = 1000;

/// One variable, its parents, and their contribution to the cost of the graph.
struct Family {
  Index child = 0;
  Regression parents;
  double cost = 0;
  /// The multiply-add count of parent selection. It ignores caching, which depends on thread
  /// timing.
  Index work = 0;
};

/// A variable's new position in the order, and the families that the move changes.
struct Move {
  double gain = 0;
  Index position = 0;
  std::vector<Family> families{};
};

class OrderSearch {
 public:
  OrderSearch(const Table& table, const Structure& start, const Prior& prior,
              ThreadPool& thread_pool)
      : table_(table),
        prior_(prior),
        thread_pool_(thread_pool),
        min_gain_(compute_edge_cost(table) / static_cast<double>(table.n_samples())),
        order_(start.order),
        families_(order_.size(), Family{.parents = Regression(table.correlation)}),
        work_budgets_(order_.size(),
                      kWorkBudgetPerSample * std::max(table.n_samples(), kMinBudgetSamples)) {
    thread_pool_.run_tasks(std::ssize(order_), [&](Index position, int /*worker*/) {
      Family& family = families_[order_[position]];
      family.child = order_[position];
      family.parents.assign_predictors(start.parents[family.child]);
      reselect_parents(family, std::span(order_).first(position));
    });
  }

  /// Returns whether any move was found. Moves are searched in parallel, then re-evaluated (mostly
  /// from cached costs) and applied sequentially.
  bool run_sweep() {
    constexpr double kGainTolerance = 1e-3;
    std::vector<double> gains(order_.size());
    thread_pool_.run_tasks(std::ssize(order_), [&](Index variable, int /*worker*/) {
      gains[variable] = find_best_move(variable).gain;
    });
    Variables variables_to_move = make_variable_indices(std::ssize(order_));
    std::erase_if(variables_to_move,
                  [&](Index variable) { return gains[variable] <= kGainTolerance; });
    std::ranges::stable_sort(variables_to_move, {},
                             [&](Index variable) { return -gains[variable]; });
    for (const Index variable : variables_to_move) {
      thread_pool_.throw_if_stop_requested();
      Move move = find_best_move(variable);
      if (move.gain <= kGainTolerance) continue;
      std::erase(order_, variable);
      order_.insert(order_.begin() + move.position, variable);
      for (Family& family : move.families) families_[family.child] = std::move(family);
    }
    return !variables_to_move.empty();
  }

  [[nodiscard]] Structure get_structure() const {
    Structure structure{.order = order_};
    for (const Family& family : families_)
      structure.parents.push_back(family.parents.get_predictors());
    return structure;
  }

 private:
  /// Depends only on the child and the parent set, so all threads share one cache.
  double get_cached_cost(const Family& family) {
    std::pair key(family.child, family.parents.get_predictors());
    std::ranges::sort(key.second);
    {
      const std::lock_guard lock(costs_mutex_);
      if (const auto cached = costs_.find(key); cached != costs_.end()) return cached->second;
    }
    const Regression parents(table_.correlation, key.second);
    const double cost = compute_residual_cost(
        table_, parents.compute_residual(table_, family.child).cast<float>(), parents.size());
    const std::lock_guard lock(costs_mutex_);
    return costs_[std::move(key)] = cost;
  }

  /// Returns the candidate with the maximum gain, or -1 if no gain exceeds `min_gain_`.
  [[nodiscard]] Index find_best_new_parent(const Family& family,
                                           std::span<const Index> candidates) const {
    const Vector whitened = family.parents.compute_coordinates(family.child);
    Index best = -1;
    double max_gain =
        min_gain_ * (1 + 1e-6);  // The margin prevents add/remove cycles from rounding.
    for (const Index candidate : candidates) {
      if (prior_.forbidden(candidate, family.child) || family.parents.has_predictor(candidate))
        continue;
      if (const double gain = family.parents.compute_gain(family.child, whitened, candidate);
          gain > max_gain) {
        max_gain = gain;
        best = candidate;
      }
    }
    return best;
  }

  /// Stepwise selection on the correlations, starting from the current parents.
  void reselect_parents(Family& family, std::span<const Index> candidates) {
    family.work = 0;
    const auto add_parents = [&] {
      const Index size = family.parents.size();
      for (Index next = 0; next >= 0;) {
        family.work += std::ssize(candidates) * family.parents.size() * family.parents.size();
        if (next = find_best_new_parent(family, candidates); next >= 0)
          family.parents.add_predictor(next);
      }
      return family.parents.size() > size;
    };
    constexpr int kMaxRounds = 8;
    add_parents();
    for (int round = 1;; ++round) {
      family.parents.remove_weak_predictors(family.child, min_gain_);
      if (round == kMaxRounds || !add_parents()) break;
    }
    family.cost = get_cached_cost(family);
    family.work += table_.n_samples() * family.parents.size();
  }

  /// Returns the family after `other` moves before its child in the order, or nullopt if unchanged.
  std::optional<Family> add_candidate(const Family& family, Index other,
                                      std::span<const Index> earlier) {
    if (find_best_new_parent(family, {&other, 1}) < 0) return std::nullopt;
    Family changed = family;
    changed.parents.add_predictor(other);
    reselect_parents(changed, earlier);
    return changed;
  }

  /// Returns the family after `other` moves after its child in the order, or nullopt if unchanged.
  std::optional<Family> remove_candidate(const Family& family, Index other,
                                         std::span<const Index> earlier) {
    if (!family.parents.has_predictor(other)) return std::nullopt;
    Family changed = family;
    changed.parents.remove_predictor(other);
    reselect_parents(changed, earlier);
    return changed;
  }

  /// Moves `variable` to one end of the order by adjacent swaps, and updates `best`. A swap changes
  /// only the candidates of the two swapped variables. Stops early after a quarter of the
  /// variable's budget.
  void scan_positions(Index variable, Index step, Move& best) {
    Index& budget = work_budgets_[variable];
    const Index reserve = budget - std::max<Index>(budget, 0) / 4;
    Variables order = order_;
    Family moved_family = families_[variable];
    std::vector<Family> passed;
    double gain = 0;
    for (Index position = std::ranges::find(order, variable) - order.begin() + step;
         position >= 0 && position < std::ssize(order) && budget > reserve; position += step) {
      const Index front = std::min(position, position - step);
      if (prior_.required(order[front], order[front + 1])) return;
      std::swap(order[front], order[front + 1]);
      const auto get_family = [&](Index child) -> const Family& {
        return child == variable ? moved_family : families_[child];
      };
      std::array changes{remove_candidate(get_family(order[front]), order[front + 1],
                                          std::span(order).first(front)),
                         add_candidate(get_family(order[front + 1]), order[front],
                                       std::span(order).first(front + 1))};
      for (std::optional<Family>& changed : changes) {
        if (!changed) continue;
        budget -= changed->work;
        gain += get_family(changed->child).cost - changed->cost;
        if (changed->child == variable) {
          moved_family = std::move(*changed);
        } else {
          passed.push_back(std::move(*changed));
        }
      }
      if (gain > best.gain) {
        best = {.gain = gain, .position = position, .families = passed};
        best.families.push_back(moved_family);
      }
    }
  }

  Move find_best_move(Index variable) {
    Move best;
    scan_positions(variable, -1, best);
    scan_positions(variable, 1, best);
    return best;
  }

  const Table& table_;
  const Prior& prior_;
  ThreadPool& thread_pool_;
  double min_gain_;  // `compute_edge_cost` per sample.
  Variables order_;
  std::vector<Family> families_;
  std::vector<Index> work_budgets_;
  std::mutex costs_mutex_;
  std::map<std::pair<Index, Variables>, double> costs_;
};

}  // namespace

double compute_edge_cost(const Table& table) {
  return std::log(static_cast<double>(table.n_samples() * table.n_variables()));
}

double compute_residual_cost(const Table& table, Eigen::VectorXf residual, Index n_parents) {
  const auto n_samples = static_cast<double>(table.n_samples());
  // Keeps tied values from a cost of minus infinity.
  const double min_spacing = 1e-6 * residual.norm() / std::sqrt(n_samples);
  const double entropy =
      estimate_spacing_entropy(std::span(residual.data(), residual.size()), min_spacing);
  return 2 * n_samples * entropy + compute_edge_cost(table) * static_cast<double>(n_parents);
}

Structure search_order(const Table& table, const Structure& start, const Prior& prior,
                       ThreadPool& thread_pool) {
  OrderSearch search(table, start, prior, thread_pool);
  while (search.run_sweep()) {
  }
  return search.get_structure();
}

}  // namespace unmix::causal
