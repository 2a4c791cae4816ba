#include "causal/edge_tests.h"

#include <algorithm>
#include <cmath>

#include "causal/regression.h"
#include "unmix/density.h"

namespace unmix::causal {
namespace {

/// A variable with more borderline parents keeps them all: weak edges are evidently common there,
/// and the number of tests is quadratic in their count.
constexpr Index kMaxBorderlineParents = 8;

/// Returns each candidate's score test statistic as an additional parent. Under the null hypothesis
/// it is approximately chi-squared with one degree of freedom, even if the density estimate is
/// poor.
Vector compute_score_statistics(const Table& table, Index child, const Variables& parents,
                                const Variables& candidates) {
  const Regression regression(table.correlation, parents);
  // Density structure finer than the weight error would reflect the parents instead of the noise.
  const double jitter = 1.5 * std::sqrt(regression.compute_residual_variance(child) /
                                        static_cast<double>(table.n_samples()));
  const Vector residual = regression.compute_residual(table, child, jitter);
  const std::span values(residual.data(), residual.size());
  std::vector<double> score_values = score(learn_density(values), values);
  Eigen::Map<Vector> scores(score_values.data(), residual.size());
  scores.array() -= scores.mean();
  // Clip the scores so that a few samples cannot dominate a test.
  const double limit = 3 * scores.norm() / std::sqrt(scores.size());
  scores = scores.cwiseMin(limit).cwiseMax(-limit);
  scores.array() -= scores.mean();
  scores.normalize();

  const auto compute_score_sums = [&](const Variables& variables) {
    Vector sums(std::ssize(variables));
    for (Index i = 0; i < sums.size(); ++i) sums[i] = table.values.row(variables[i]).dot(scores);
    return sums;
  };
  const Vector explained = regression.whiten_vector(compute_score_sums(parents));
  Vector test_statistics = compute_score_sums(candidates);
  for (Index i = 0; i < test_statistics.size(); ++i) {
    const Vector whitened = regression.compute_coordinates(candidates[i]);
    test_statistics[i] = std::pow(test_statistics[i] - whitened.dot(explained), 2) /
                         Regression::compute_residual_variance(whitened);
  }
  return test_statistics;
}

class EdgeTester {
 public:
  EdgeTester(const Table& table, const Prior& prior, ThreadPool& thread_pool)
      : table_(table),
        prior_(prior),
        thread_pool_(thread_pool),
        threshold_(compute_edge_cost(table) + std::log(static_cast<double>(table.n_variables()))),
        edges_(prior.required),
        parents_(table.n_variables()),
        test_statistics_(table.n_variables(), table.n_variables()) {
    for (Index cause = 0; cause < table.n_variables(); ++cause) {
      for (Index effect = 0; effect < table.n_variables(); ++effect) {
        has_forbidden_paths_ = has_forbidden_paths_ || prior.forbidden(cause, effect);
      }
    }
  }

  /// Inserts the edges of `parents` that pass their tests, except the weakest edge of each
  /// forbidden path.
  void insert_initial_edges(std::vector<Variables> parents) {
    thread_pool_.run_tasks(table_.n_variables(), [&](Index child, int /*worker*/) {
      prune_borderline_parents(child, parents[child]);
    });
    std::vector<std::pair<double, VariablePair>> edges;
    for (Index child = 0; child < table_.n_variables(); ++child) {
      const Vector losses = Regression(table_.correlation, parents[child]).compute_losses(child);
      for (Index i = 0; i < losses.size(); ++i) {
        edges.emplace_back(losses[i], VariablePair{parents[child][i], child});
      }
    }
    std::ranges::stable_sort(edges, std::greater(), [](const auto& edge) { return edge.first; });
    for (const auto& [loss, link] : edges) {
      if (!creates_forbidden_path(link)) add_edge(link);
    }
  }

  /// Repeatedly adds the edge with the maximum test statistic. It may contradict the current order.
  void add_significant_edges() {
    thread_pool_.run_tasks(table_.n_variables(),
                           [&](Index child, int /*worker*/) { test_candidates(child); });
    for (VariablePair link; test_statistics_.maxCoeff(&link.effect, &link.cause) > threshold_;) {
      thread_pool_.throw_if_stop_requested();
      if (edges_.has_path(link.effect, link.cause) || creates_forbidden_path(link)) {
        test_statistics_(link.effect, link.cause) = 0;
      } else {
        add_edge(link);
        test_candidates(link.effect);
      }
    }
  }

  Structure finalize_structure(const Variables& preferred_order) {
    // A new parent can make an existing one redundant.
    thread_pool_.run_tasks(table_.n_variables(), [&](Index child, int /*worker*/) {
      prune_borderline_parents(child, parents_[child]);
    });
    return {.order = edges_.sort_topologically(preferred_order).value(),
            .parents = std::move(parents_)};
  }

 private:
  void add_edge(VariablePair link) {
    edges_.add_pair(link.cause, link.effect);
    parents_[link.effect].push_back(link.cause);
  }

  [[nodiscard]] bool creates_forbidden_path(VariablePair link) const {
    if (!has_forbidden_paths_) return false;
    const Variables reached = edges_.find_descendants(link.effect);
    return std::ranges::any_of(edges_.find_ancestors(link.cause), [&](Index cause) {
      return std::ranges::any_of(reached, [&](Index to) { return prior_.forbidden(cause, to); });
    });
  }

  void test_candidates(Index child) {
    std::vector<bool> excluded(table_.n_variables());
    for (const Index other : edges_.find_descendants(child)) excluded[other] = true;
    for (const Index other : parents_[child]) excluded[other] = true;
    Variables candidates = make_variable_indices(table_.n_variables());
    std::erase_if(candidates, [&](Index other) { return excluded[other]; });
    test_statistics_.row(child).setZero();
    test_statistics_(child, candidates) =
        compute_score_statistics(table_, child, parents_[child], candidates);
  }

  /// Tests the parents that are borderline under least squares, and removes the weakest until all
  /// pass.
  void prune_borderline_parents(Index child, Variables& parents) const {
    const double max_borderline_loss = 2 * threshold_ / static_cast<double>(table_.n_samples());
    while (true) {
      const Vector losses = Regression(table_.correlation, parents).compute_losses(child);
      if ((losses.array() <= max_borderline_loss).count() > kMaxBorderlineParents) return;
      Index weakest_index = -1;
      double min_statistic = threshold_;
      for (Index i = 0; i < losses.size(); ++i) {
        if (losses[i] > max_borderline_loss) continue;
        Variables others = parents;
        others.erase(others.begin() + i);
        const double statistic = compute_score_statistics(table_, child, others, {parents[i]})[0];
        if (statistic < min_statistic) {
          min_statistic = statistic;
          weakest_index = i;
        }
      }
      if (weakest_index < 0) return;
      parents.erase(parents.begin() + weakest_index);
    }
  }

  const Table& table_;
  const Prior& prior_;
  ThreadPool& thread_pool_;
  double threshold_;  // A BIC penalty that accounts for the selection of both endpoints.
  bool has_forbidden_paths_ = false;
  Relation edges_;  // The edges, and the required paths.
  std::vector<Variables> parents_;
  Matrix test_statistics_;
};

}  // namespace

Structure test_edges(const Table& table, const Structure& start, const Prior& prior,
                     ThreadPool& thread_pool) {
  EdgeTester tester(table, prior, thread_pool);
  tester.insert_initial_edges(start.parents);
  tester.add_significant_edges();
  return tester.finalize_structure(start.order);
}

Relation to_relation(const Structure& structure) {
  Relation edges(std::ssize(structure.order));
  for (const Index child : structure.order) {
    for (const Index parent : structure.parents[child]) edges.add_pair(parent, child);
  }
  return edges;
}

std::vector<VariablePair> add_required_edges(Structure& structure, const Prior& prior) {
  Relation edges = to_relation(structure);
  std::vector<VariablePair> added;
  // The shortest first, since longer paths can run through them.
  for (Index position = 0; position < std::ssize(structure.order); ++position) {
    for (Index earlier = position - 1; earlier >= 0; --earlier) {
      const VariablePair link{structure.order[earlier], structure.order[position]};
      if (!prior.required(link.cause, link.effect)) continue;
      if (edges.has_path(link.cause, link.effect)) continue;
      edges.add_pair(link.cause, link.effect);
      structure.parents[link.effect].push_back(link.cause);
      added.push_back(link);
    }
  }
  return added;
}

}  // namespace unmix::causal
