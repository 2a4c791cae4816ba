#include "diagnostics/build_result.h"

#include <algorithm>
#include <format>
#include <numeric>

#include "core/string_utils.h"
#include "densities/nonlinearities.h"
#include "diagnostics/sampling_error.h"
#include "linalg/linalg.h"
#include "preprocessing/findings.h"
#include "solvers/adaptive/cancellation.h"
#include "solvers/identifiability.h"

namespace unmix {
namespace {

Vector compute_canonical_signs(Problem& problem, const Matrix& unmixing, const Matrix& mixing) {
  Vector sign_statistics = (mixing.colwise().maxCoeff() + mixing.colwise().minCoeff()).transpose();
  if (problem.options.sign == SignRule::positive_skew) {
    sign_statistics =
        problem.get_full_data()
            .compute_pass_statistics(
                {.unmixing = unmixing, .nonlinearities = {{Nonlinearity::Kind::cubic}}})
            .loss;
  }
  return sign_statistics.unaryExpr([](double value) { return value < 0 ? -1.0 : 1.0; });
}

/// Multiplies each source by its gain, and reorders them.
void scale_and_reorder_sources(Solution& solution, Matrix& mixing, const Vector& gains,
                               const std::vector<Index>& order) {
  solution.unmixing =
      Matrix(gains.asDiagonal() * solution.unmixing)(order, Eigen::indexing::all).eval();
  mixing = Matrix(mixing * gains.cwiseInverse().asDiagonal())(Eigen::indexing::all, order).eval();
  if (solution.densities.empty()) return;
  std::vector<Density> densities;
  for (const Index row : order) {
    densities.push_back(std::move(solution.densities[row]));
    densities.back().scale *= gains[row];
  }
  solution.densities = std::move(densities);
}

void add_gaussian_components_finding(const std::vector<Index>& components,
                                     std::vector<Finding>& findings) {
  if (components.size() < 2) return;
  const auto format_component = [](Index component) { return std::to_string(component); };
  findings.push_back(
      {.kind = Finding::Kind::gaussian_components,
       .message = std::format("Components {} can't be told from Gaussian, so they are not "
                              "identifiable: they stay mixed with each other.",
                              format_list(components, format_component, 12)),
       .components = components});
}

void add_convergence_finding(const Summary& summary, std::vector<Finding>& findings) {
  if (summary.converged) return;
  std::string message = describe_termination(summary);
  if (summary.termination_reason == TerminationReason::max_iterations) {
    message += " Allow more iterations, or raise the tolerance.";
  }
  findings.push_back({.kind = Finding::Kind::not_converged, .message = std::move(message)});
}

}  // namespace

Result build_result(const WhitenedData& data, Solution solution, Summary summary,
                    const Options& options, ThreadPool& thread_pool, std::vector<Index>* order) {
  Problem problem(*data.samples, data.covariance, options, thread_pool);
  const auto compute_deviations = [&]() -> Vector {
    return problem.compute_source_covariance(solution.unmixing)
        .diagonal()
        .cwiseSqrt()
        .cwiseMax(1e-150);
  };
  Matrix mixing = compute_product(data.whitening.dewhitening,
                                  invert_matrix(solution.unmixing, &thread_pool), &thread_pool);
  if (options.method == Method::adaptive) {
    limit_cancellation(problem, data.whitening, solution, mixing);
  }
  Vector deviations = compute_deviations();
  const Vector explained = (mixing * deviations.asDiagonal()).colwise().squaredNorm();
  std::vector<Index> rows(mixing.cols());
  std::iota(rows.begin(), rows.end(), 0);
  if (options.canonical) {
    std::ranges::stable_sort(rows, std::greater{}, [&](Index k) { return explained[k]; });
    scale_and_reorder_sources(
        solution, mixing,
        compute_canonical_signs(problem, solution.unmixing, mixing).cwiseQuotient(deviations),
        rows);
    deviations.setOnes();
  }

  const Matrix unit_rows = deviations.cwiseInverse().asDiagonal() * solution.unmixing;
  const Vector effective_counts = count_effective_samples(problem, unit_rows);
  GaussianityAnalysis shapes = analyse_gaussianity(problem, unit_rows, effective_counts);
  for (Index k = std::ssize(solution.densities); k < mixing.cols(); ++k) {
    solution.densities.push_back(make_default_density(shapes.is_super_gaussian[k]));
    solution.densities.back().scale *= deviations[k];
  }
  std::vector<Finding> findings = data.findings;
  if (effective_counts.size() > 0) {
    shapes.diagnostics.autocorrelation = {
        effective_counts, estimate_pairwise_inflation(problem, solution, effective_counts)};
    add_sample_count_finding(problem.samples.get_sample_count(),
                             get_overall_sample_count(effective_counts), mixing.cols(), findings);
  }
  Result result{
      .model = {.channels = data.channels,
                .mean = data.whitening.mean,
                .unmixing =
                    compute_product(solution.unmixing, data.whitening.whitening, &thread_pool),
                .mixing = std::move(mixing),
                .explained_variance = explained(rows),
                .explained_variance_ratio = explained(rows) / data.whitening.total_variance,
                .densities = std::move(solution.densities)},
      .summary = std::move(summary),
      .diagnostics = std::move(shapes.diagnostics),
      .findings = std::move(findings)};
  add_gaussian_components_finding(result.diagnostics.gaussian_components, result.findings);
  add_convergence_finding(result.summary, result.findings);
  if (order != nullptr) *order = std::move(rows);
  return result;
}

}  // namespace unmix
