#include "optimization/descent.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "optimization/tuning.h"

namespace unmix {
namespace {

double compute_inner_product(const Matrix& a, const Matrix& b) { return a.cwiseProduct(b).sum(); }

/// Near the optimum, loss differences are below the rounding error. There the directional
/// derivatives at both ends of `step` are used instead, which is exact for a quadratic.
bool has_loss_decreased(const Point& from, const Point& to, const Matrix& step,
                        double rounding_error) {
  double loss_magnitude = std::abs(from.loss);
  for (const PassStatistics& statistics : from.statistics) loss_magnitude += statistics.loss.norm();
  const double loss_change = to.loss - from.loss;
  if (!std::isfinite(loss_change) || !to.gradient.allFinite()) return false;
  if (std::abs(loss_change) > tuning::kLossRoundingMargin * rounding_error * (1 + loss_magnitude))
    return loss_change < 0;
  return compute_inner_product(from.gradient, step) + compute_inner_product(to.gradient, step) < 0;
}

/// Halves `step` until it decreases the loss.
std::optional<Point> run_line_search(Objective& objective, Subsample& subsample, const Point& from,
                                     Matrix& step, const DescentOptions& rule,
                                     bool with_curvature) {
  Problem& problem = subsample.get_problem();
  const double max_entry = step.cwiseAbs().maxCoeff();
  if (max_entry > rule.max_step_size) step *= rule.max_step_size / max_entry;
  for (int n_halvings = 0; n_halvings < tuning::kMaxLineSearchHalvings; ++n_halvings, step /= 2) {
    Point to = objective.evaluate(
        subsample, objective.apply_step(from.unmixing, step, problem.thread_pool), with_curvature);
    if (rule.line_search ? has_loss_decreased(from, to, step, problem.get_rounding_error())
                         : to.gradient.allFinite()) {
      return to;
    }
  }
  return std::nullopt;
}

}  // namespace

Matrix QuasiNewton::compute_step(const Objective& objective, const Matrix& gradient) {
  Matrix residual = -gradient;
  std::vector<double> shares(pairs_.size());
  for (std::size_t k = pairs_.size(); k-- > 0;) {
    shares[k] = compute_inner_product(pairs_[k].step, residual) / pairs_[k].inner_product;
    residual -= shares[k] * pairs_[k].gradient_change;
  }
  Matrix result = objective.precondition_gradient(residual);
  for (std::size_t k = 0; k < pairs_.size(); ++k) {
    result += (shares[k] -
               compute_inner_product(pairs_[k].gradient_change, result) / pairs_[k].inner_product) *
              pairs_[k].step;
  }
  return result;
}

void QuasiNewton::update_history(Matrix step, Matrix gradient_change) {
  const double product = compute_inner_product(step, gradient_change);
  if (!(product > std::numeric_limits<double>::min())) return;
  if (pairs_.size() == tuning::kLbfgsHistorySize) pairs_.pop_front();
  pairs_.push_back({std::move(step), std::move(gradient_change), product});
}

Point start_descent(Objective& objective, Subsample& subsample, Matrix unmixing,
                    bool with_curvature) {
  Point point = objective.evaluate(subsample, std::move(unmixing), with_curvature);
  objective.accept_point(subsample, point);
  subsample.get_problem().progress.replace_last_iteration(
      point.loss, objective.compute_gradient_norm(point), subsample.get_sample_count());
  return point;
}

bool run_descent(Objective& objective, SearchDirection& direction, Subsample& subsample,
                 const DescentOptions& rule, Point& point) {
  Problem& problem = subsample.get_problem();
  StallDetector stall_detector;
  for (int n_steps = 1; !(objective.compute_gradient_norm(point) < rule.tolerance); ++n_steps) {
    if (n_steps > rule.max_steps || problem.progress.is_at_iteration_limit()) return false;
    const bool with_curvature =
        rule.curvature_interval > 0 && n_steps % rule.curvature_interval == 0;
    Matrix step = direction.compute_step(objective, point.gradient);
    if (step.norm() < rule.min_step_size * static_cast<double>(step.rows())) {
      point = {.unmixing = objective.apply_step(point.unmixing, step, problem.thread_pool)};
      return false;
    }
    std::optional<Point> next =
        run_line_search(objective, subsample, point, step, rule, with_curvature);
    if (!next) {
      direction.reset_history();
      step = -point.gradient / objective.get_max_curvature();
      next = run_line_search(objective, subsample, point, step, rule, with_curvature);
    }
    const double gradient_floor = tuning::kGradientRoundingMargin * problem.get_rounding_error() *
                                  objective.get_max_curvature();
    if (next) {
      if (objective.accept_point(subsample, *next)) {
        direction.reset_history();
      } else {
        direction.update_history(std::move(step), next->gradient - point.gradient);
      }
      point = std::move(*next);
      problem.progress.record_iteration(point.loss, objective.compute_gradient_norm(point),
                                        subsample.get_sample_count());
      if (!rule.line_search ||
          !stall_detector.is_stalled(point.gradient.cwiseAbs().maxCoeff(), gradient_floor))
        continue;
    }
    if (!problem.raise_precision()) return objective.compute_gradient_norm(point) < rule.tolerance;
    direction.reset_history();
    point = start_descent(objective, subsample, std::move(point.unmixing), false);
  }
  return true;
}

}  // namespace unmix
