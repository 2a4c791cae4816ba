#include "solvers/adaptive/learned_objective.h"

#include <algorithm>
#include <cmath>

#include "densities/nonlinearities.h"
#include "solvers/tuning.h"

namespace unmix {

void learn_splines(Subsample& subsample, const Matrix& unmixing,
                   std::vector<LearnedSpline>& splines) {
  const Index size = unmixing.rows();
  ThreadPool& thread_pool = subsample.get_problem().thread_pool;
  Matrix source_sample = subsample.compute_sources(unmixing, tuning::kQuartileSamples);
  const PassStatistics extremes =
      subsample.compute_pass_statistics({.unmixing = unmixing, .with_extrema = true});
  std::vector<Spline> knots(size);
  PassRequest request{.unmixing = unmixing, .warps = std::vector<Warp>(size)};
  thread_pool.parallel_for(size, 256 * source_sample.size(), [&](Index k, int) {
    knots[k] = compute_knots(std::span(source_sample.row(k).data(), source_sample.cols()),
                             extremes.minimum[k], extremes.maximum[k]);
    request.warps[k] = make_histogram_warp(knots[k]);
  });
  const Matrix counts = subsample.compute_pass_statistics(std::move(request)).counts;
  const bool is_warm_start = !splines.empty();
  splines.resize(size);
  thread_pool.parallel_for(size, 2'500'000 * size, [&](Index k, int) {
    splines[k] = fit_spline(std::move(knots[k]), std::span(counts.row(k).data(), counts.cols()),
                            is_warm_start ? &splines[k] : nullptr);
  });
}

LearnedObjective::LearnedObjective(const std::vector<Density>& densities, Index n_samples)
    : LikelihoodObjective({}), n_samples_(static_cast<double>(n_samples)) {
  for (const Density& density : densities) {
    nonlinearities_.push_back(to_negative_log_density(density).nonlinearity);
  }
}

bool LearnedObjective::accept_point(Subsample& /*subsample*/, Point& point) {
  const PassStatistics& statistics = point.statistics[0];
  if (statistics.curvature.size() == 0) return false;
  // For the true density, E score^2 = E slope. With tied values at a mode, the slope is larger.
  const Vector shortfall = (statistics.slope - statistics.squared_score).cwiseMax(0);
  hessian_.set_curvature(statistics.curvature.colwise() + shortfall);
  return false;
}

Matrix LearnedObjective::apply_step(const Matrix& unmixing, const Matrix& step,
                                    ThreadPool& thread_pool) const {
  return LikelihoodObjective::apply_step(unmixing, step, thread_pool).rowwise().normalized();
}

double LearnedObjective::compute_gradient_norm(const Point& point) const {
  const Eigen::ArrayXXd squares =
      point.gradient.array().square() / hessian_.get_curvature().array();
  const auto n_entries = static_cast<double>(std::max<Index>(squares.size() - squares.rows(), 1));
  return std::sqrt(n_samples_ * std::max(squares.sum() / n_entries,
                                         squares.maxCoeff() / (tuning::kGradientMaxToMeanRatio *
                                                               tuning::kGradientMaxToMeanRatio)));
}

void LearnedObjective::compute_loss_and_gradient(Subsample& subsample, Point& point) const {
  LikelihoodObjective::compute_loss_and_gradient(subsample, point);
  const Vector scale_gradient = point.gradient.diagonal();
  point.gradient -= scale_gradient.asDiagonal() *
                    subsample.get_problem().compute_source_covariance(point.unmixing);
}

}  // namespace unmix
