#include "causal/lasso.h"

#include <cmath>
#include <limits>

#include "causal/regression.h"

namespace unmix::causal {
namespace {

/// Least angle regression (Efron et al. 2004) from correlations, with each predictor scaled by its
/// least-squares weight. Vectors have one entry per variable of the table.
class LassoPath {
 public:
  LassoPath(const Matrix& correlation, const Regression& full, Index target)
      : correlation_(correlation),
        target_(target),
        inactive_(full.get_predictors()),
        active_(correlation),
        adaptive_weights_(Vector::Zero(correlation.rows())),
        weights_(Vector::Zero(correlation.rows())),
        covariance_(correlation.row(target)) {
    adaptive_weights_(inactive_) = full.compute_weights(target).cwiseAbs();
  }

  [[nodiscard]] const Variables& get_active_predictors() const { return active_.get_predictors(); }

  [[nodiscard]] double compute_residual_variance() const {
    return 1 - weights_.dot(covariance_) - weights_.dot(correlation_.row(target_));
  }

  /// Advances to the next knot. Returns false at the end of the path.
  bool advance_knot() {
    if (inactive_.empty()) return false;
    const Index strongest = std::ranges::max(
        inactive_, {}, [&](Index other) { return std::abs(compute_gradient(other)); });
    const double max_gradient = std::abs(compute_gradient(strongest));
    // scikit-learn's path ends here.
    if (max_gradient <= std::numeric_limits<float>::epsilon()) return false;
    if (!has_dropped_) {
      active_.add_predictor(strongest);
      std::erase(inactive_, strongest);
    }
    // Along `direction`, the gradient magnitude of every active predictor decreases at unit rate.
    const Vector direction = active_.solve_normal_equations(
        covariance_(get_active_predictors())
            .cwiseSign()
            .cwiseQuotient(adaptive_weights_(get_active_predictors())));
    Vector decrease_rate = Vector::Zero(covariance_.size());
    for (Index i = 0; i < active_.size(); ++i) {
      decrease_rate += direction[i] * correlation_.row(get_active_predictors()[i]);
    }
    apply_step(direction, decrease_rate, compute_entry_step(max_gradient, decrease_rate));
    return true;
  }

 private:
  [[nodiscard]] double compute_gradient(Index variable) const {
    return adaptive_weights_[variable] * covariance_[variable];
  }

  /// The step length at which an inactive predictor's gradient magnitude equals that of the active
  /// ones.
  [[nodiscard]] double compute_entry_step(double max_gradient, const Vector& decrease_rate) const {
    double step = max_gradient;
    for (const Index other : inactive_) {
      for (const double sign : {-1.0, 1.0}) {
        const double entry_step = (max_gradient - sign * compute_gradient(other)) /
                                  (1 - sign * adaptive_weights_[other] * decrease_rate[other]);
        if (entry_step > 0) step = std::min(step, entry_step);
      }
    }
    return step;
  }

  /// Truncates `step` where a weight crosses zero, and drops that predictor.
  void apply_step(const Vector& direction, const Vector& decrease_rate, double step) {
    Index dropped_predictor = -1;
    for (Index i = 0; i < active_.size(); ++i) {
      const double crossing = -weights_[get_active_predictors()[i]] / direction[i];
      if (crossing > 0 && crossing < step) {
        step = crossing;
        dropped_predictor = get_active_predictors()[i];
      }
    }
    weights_(get_active_predictors()) += step * direction;
    covariance_ -= step * decrease_rate;
    has_dropped_ = dropped_predictor >= 0;
    if (has_dropped_) {
      weights_[dropped_predictor] = 0;
      active_.remove_predictor(dropped_predictor);
      inactive_.push_back(dropped_predictor);
    }
  }

  const Matrix& correlation_;
  Index target_;
  Variables inactive_;
  Regression active_;
  Vector adaptive_weights_;
  Vector weights_;
  Vector covariance_;  // The covariance with the residual.
  bool has_dropped_ = false;
};

Variables select_best_knot(const Table& table, const Regression& full, Index target) {
  // After the best knot, a path is assumed to drop fewer predictors than this.
  constexpr Index kMaxDroppedPredictors = 8;
  const Index n_free = table.n_samples() - full.size() - 1;
  const double noise = full.compute_residual_variance(target) / static_cast<double>(n_free);
  const double edge_cost = std::log(static_cast<double>(table.n_samples()));

  LassoPath path(table.correlation, full, target);
  Variables best;
  double min_criterion = 1 / noise;
  for (Index knot = 0; knot < 500 + 2 * full.size() && path.advance_knot(); ++knot) {
    const auto n_edges = static_cast<double>(path.get_active_predictors().size());
    const double criterion = path.compute_residual_variance() / noise + edge_cost * n_edges;
    if (criterion < min_criterion) {
      min_criterion = criterion;
      best = path.get_active_predictors();
    }
    // The residual term is bounded below by that of least squares, which equals `n_free`.
    if (static_cast<double>(n_free) + edge_cost * (n_edges - kMaxDroppedPredictors) > min_criterion)
      break;
  }
  return best;
}

}  // namespace

std::vector<Variables> select_lasso_parents(const Table& table, const Variables& order,
                                            const Prior& prior, ThreadPool& thread_pool) {
  std::vector<Variables> parents(order.size());
  std::vector<Regression> regressions(thread_pool.size(), Regression(table.correlation));
  thread_pool.run_tasks(table.n_variables(), [&](Index position, int worker) {
    const Index child = order[position];
    Variables earlier(order.begin(), order.begin() + position);
    std::erase_if(earlier, [&](Index other) { return prior.forbidden(other, child); });
    regressions[worker].assign_predictors(earlier);
    parents[child] = select_best_knot(table, regressions[worker], child);
  });
  return parents;
}

}  // namespace unmix::causal
