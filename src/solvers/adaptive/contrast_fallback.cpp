#include "solvers/adaptive/contrast_fallback.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "linalg/linalg.h"
#include "measures/rank_dependence.h"
#include "solvers/tuning.h"

namespace unmix {
namespace {

/// Compares unmixing matrices of unit rows with the learned one, on the rows that differ most.
class DependenceComparison {
 public:
  DependenceComparison(Problem& problem, const Matrix& learned, bool has_ties)
      : problem_(problem), learned_(learned), has_ties_(has_ties) {}

  /// The dependence of `other` over that of the learned rows. Empty if the learned rows are
  /// independent, or nearly the same as `other`.
  std::optional<double> compute_ratio(const Matrix& other) {
    const Matrix cosines =
        compute_product_transposed(learned_, other, &problem_.thread_pool).cwiseAbs();
    const Vector similarities = cosines.rowwise().maxCoeff();
    // The sampling error of a row grows with the number of components.
    const double min_change =
        std::clamp(tuning::kRowChangePerComponent * static_cast<double>(other.rows()),
                   tuning::kRowChangeLowerBound, tuning::kRowChangeUpperBound);
    if (1 - std::pow(similarities.minCoeff(), 2) < min_change) return std::nullopt;
    const double learned = compute_dependence(learned_, similarities);
    if (learned < get_independence_threshold()) return std::nullopt;
    return compute_dependence(other, cosines.colwise().maxCoeff()) / learned;
  }

 private:
  /// Below this dependence, the learned components count as independent. The statistic is a mean of
  /// six squares per pair, so its variance is larger for few pairs. With ties, the threshold is not
  /// raised for that.
  [[nodiscard]] double get_independence_threshold() const {
    const auto term_count = static_cast<double>(3 * learned_.rows() * (learned_.rows() - 1));
    return has_ties_
               ? tuning::kMinRankDependence
               : std::max(tuning::kMinRankDependence,
                          1 + tuning::kRankDependenceSignificance * std::sqrt(2 / term_count));
  }

  double compute_dependence(const Matrix& unmixing, const Vector& similarities) {
    if (samples_.size() == 0) {
      // Without ties only a large difference matters, which fewer samples can detect.
      samples_ = problem_.samples.gather_values(Selection::make_stratified(
          has_ties_ ? tuning::kFallbackSamplesWithTies : tuning::kFallbackSamplesWithoutTies));
    }
    std::vector<Index> order(unmixing.rows());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](Index row) { return similarities[row]; });
    order.resize(std::min(unmixing.rows(), tuning::kFallbackComparedComponents));
    std::ranges::sort(order);
    const Matrix rows = unmixing(order, Eigen::indexing::all);
    const double dependence = compute_rank_dependence(
        compute_product(rows, samples_, &problem_.thread_pool), problem_.thread_pool);
    return has_ties_ ? dependence + compute_correlation_penalty(rows) : dependence;
  }

  /// Rank statistics miss a sparse source mixed into another component, but their correlation
  /// detects it.
  [[nodiscard]] double compute_correlation_penalty(const Matrix& rows) const {
    Matrix excess =
        (compute_product_transposed(rows, rows).array().abs() - tuning::kMaxPlausibleCorrelation)
            .max(0);
    excess.diagonal().setZero();
    return static_cast<double>(samples_.cols()) * excess.squaredNorm() /
           static_cast<double>(rows.rows() * (rows.rows() - 1));
  }

  Problem& problem_;
  const Matrix& learned_;
  bool has_ties_;
  Matrix samples_;
};

struct ContrastFit {
  Solution solution;
  Summary summary;
};

ContrastFit fit_contrast(Problem& problem, Contrast contrast, const Matrix& start) {
  Options options = problem.options;
  options.method = Method::picard_o;
  options.contrast = contrast;
  options.tolerance = tuning::kFallbackTolerance;
  options.max_iterations -= problem.progress.summary.n_iterations + 1;  // The restart is a step.
  options.on_iteration = {};
  Problem nested(problem.samples, {}, options, problem.thread_pool);
  Solution solution = run_solver(nested, start);
  problem.progress.summary.n_passes += nested.progress.summary.n_passes;
  return {std::move(solution), std::move(nested.progress.summary)};
}

}  // namespace

std::optional<Solution> find_contrast_fallback(Problem& problem, const Matrix& learned,
                                               const Matrix& initial_rotation,
                                               const Matrix& start) {
  if (learned.rows() < 2 || problem.progress.is_at_iteration_limit()) return std::nullopt;
  const bool has_ties = problem.has_tied_values && learned.rows() <= tuning::kMaxComponentsWithTies;
  const tuning::DependenceWeights weights =
      has_ties ? tuning::kWeightsWithTies : tuning::kWeightsWithoutTies;
  DependenceComparison comparison(problem, learned, has_ties);
  // With ties the initial rotation can be wrong too, so agreement with it proves nothing.
  if (!has_ties && !(comparison.compute_ratio(initial_rotation).value_or(1) < weights.learned)) {
    return std::nullopt;
  }
  std::optional<ContrastFit> best;
  double min_cost = weights.learned;
  for (const auto& [contrast, weight] :
       {std::pair{Contrast::logcosh, weights.log_cosh}, {Contrast::skew, weights.skew}}) {
    ContrastFit fit =
        fit_contrast(problem, contrast, contrast == Contrast::skew ? initial_rotation : start);
    const std::optional<double> ratio = comparison.compute_ratio(fit.solution.unmixing);
    if (!ratio) break;
    if (!fit.solution.converged || weight * *ratio >= min_cost) continue;
    min_cost = weight * *ratio;
    best = std::move(fit);
  }
  if (!best) return std::nullopt;
  problem.progress.record_restart(best->summary);
  return std::move(best->solution);
}

}  // namespace unmix
