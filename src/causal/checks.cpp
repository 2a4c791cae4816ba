#include "causal/checks.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>

#include "causal/gram.h"
#include "core/buffer.h"
#include "densities/negentropy.h"
#include "linalg/linalg.h"
#include "measures/signals.h"
#include "preprocessing/whiten.h"
#include "recording/sample_subset.h"

namespace unmix::causal {
namespace {

/// N times the negentropy of Gaussian values is approximately exponential, and exceeds this with
/// probability 0.001.
constexpr double kMaxGaussianNegentropy = 7;
/// The family-wise false positive rate of the pairwise independence tests.
constexpr double kFalsePositiveRate = 0.001;
/// The maximum degree of the rank polynomials whose correlations are tested.
constexpr Index kDegree = 4;
/// A table with more rows is tested on evenly spaced rows.
constexpr Index kMaxTestedRows = 20'000;

using Coefficients = Eigen::Array<double, kDegree, 1>;

/// An error in a fitted weight leaks a cause's noise into the residual of its effect. This shifts
/// the correlations of their polynomials along the effect's `slope` times the cause's `trend`,
/// which would be misdetected as dependence.
struct RankProfile {
  /// The derivative of the polynomials' means with respect to a shift of all values, as a unit
  /// vector.
  Coefficients slope = Coefficients::Zero();
  /// Their covariances with the value, as a unit vector.
  Coefficients trend = Coefficients::Zero();
};

/// Fills the rows of `polynomials` with orthonormal polynomials of the ranks. `values` must have no
/// ties.
RankProfile compute_rank_profile(const Vector& values, Eigen::Ref<Matrix> polynomials) {
  const Index count = values.size();
  std::vector<std::pair<double, Index>> sorted(count);
  for (Index i = 0; i < count; ++i) sorted[i] = {values[i], i};
  std::ranges::sort(sorted);
  Vector ranks(count);
  for (Index i = 0; i < count; ++i) {
    ranks[sorted[i].second] = static_cast<double>(2 * i + 1) / static_cast<double>(count) - 1;
  }

  RankProfile profile;
  Vector next = Vector::Ones(count);
  for (Index degree = 0; degree < kDegree; ++degree) {
    next.array() *= ranks.array();
    next.array() -= next.mean();
    for (const auto& lower : polynomials.topRows(degree).rowwise()) next -= lower.dot(next) * lower;
    next.normalize();
    polynomials.row(degree) = next;
    profile.trend[degree] = next.dot(values);
  }
  const double shift = 2 / std::sqrt(static_cast<double>(count));
  for (Index i = 0, below = 0, above = 0; i < count; ++i) {
    while (sorted[below].first < sorted[i].first - shift) ++below;
    while (above + 1 < count && sorted[above + 1].first <= sorted[i].first + shift) ++above;
    profile.slope +=
        (polynomials.col(sorted[above].second) - polynomials.col(sorted[below].second)).array();
  }
  profile.slope.matrix().normalize();
  profile.trend.matrix().normalize();
  return profile;
}

void test_independence(const Matrix& residuals, const Variables& order, ThreadPool& thread_pool,
                       AssumptionChecks& checks) {
  const Index n_variables = residuals.rows();
  const Index stride = divide_up(residuals.cols(), kMaxTestedRows);
  const Index count = divide_up(residuals.cols(), stride);
  Matrix polynomials(kDegree * n_variables, count);
  // If a residual has ties or sharp peaks, the weight error alone would determine its ranks. This
  // jitter masks that error with little other effect.
  const double jitter = 1.5 * std::pow(static_cast<double>(residuals.cols()), -0.25);
  std::vector<RankProfile> profiles(n_variables);
  thread_pool.run_tasks(n_variables, [&](Index i, int /*worker*/) {
    profiles[i] = compute_rank_profile(
        get_strided_row(residuals, i, stride).head(count) + jitter * make_dither(count, i),
        polynomials.middleRows(kDegree * i, kDegree));
  });
  const Matrix correlations = compute_scatter_matrix(polynomials, thread_pool);

  const double n_pairs = static_cast<double>(n_variables * (n_variables - 1)) / 2;
  std::vector<std::pair<double, VariablePair>> failures;
  checks.independence = Matrix::Zero(n_variables, n_variables);
  for (Index position = 0; position < n_variables; ++position) {
    const Index effect = order[position];
    for (const Index cause : std::span(order).first(position)) {
      const auto block = correlations.block<kDegree, kDegree>(kDegree * effect, kDegree * cause);
      const double fitted =
          profiles[effect].slope.matrix().dot(block * profiles[cause].trend.matrix());
      const double chi_squared =
          static_cast<double>(count) * std::max(block.squaredNorm() - fitted * fitted, 0.0);
      const double p = compute_gamma_tail((kDegree * kDegree - 1) / 2.0, chi_squared / 2);
      checks.independence(effect, cause) = checks.independence(cause, effect) = p;
      if (p * n_pairs < kFalsePositiveRate)
        failures.emplace_back(chi_squared, VariablePair{cause, effect});
    }
  }
  std::ranges::stable_sort(failures, std::greater(), [](const auto& entry) { return entry.first; });
  for (const auto& [chi_squared, pair] : failures) checks.dependent_pairs.push_back(pair);
}

Finding make_dependence_finding(const AssumptionChecks& checks, const Recording& recording) {
  const auto& pairs = checks.dependent_pairs;
  Finding finding{.kind = Finding::Kind::dependent_residuals};
  for (Index variable = 0; variable < recording.n_channels(); ++variable) {
    const auto contains_variable = [&](VariablePair pair) {
      return pair.cause == variable || pair.effect == variable;
    };
    if (std::ranges::any_of(pairs, contains_variable)) finding.channels.push_back(variable);
  }
  finding.message = std::format(
      "The residuals of {} still depend on each other{}. This indicates a hidden common cause, a "
      "cycle or a nonlinear effect, so the adjacent edges may be wrong.",
      describe_columns(recording, std::array{pairs.front().cause, pairs.front().effect}),
      pairs.size() == 1 ? ""
                        : std::format(", the worst of {} such pairs among {}", pairs.size(),
                                      describe_columns(recording, finding.channels)));
  return finding;
}

}  // namespace

AssumptionChecks check_residuals(const Table& table, const CausalGraph& graph,
                                 ThreadPool& thread_pool) {
  Matrix residuals = compute_residuals(table, to_standard_units(table, graph.effects), thread_pool);
  const auto count = static_cast<double>(table.n_samples());
  AssumptionChecks checks{.negentropy = Vector(table.n_variables())};
  thread_pool.run_tasks(table.n_variables(), [&](Index i, int /*worker*/) {
    residuals.row(i) *= std::sqrt(count) / residuals.row(i).norm();
    checks.negentropy[i] = estimate_contrast_negentropy(
        Contrast::skew, 1, std::span(&residuals(i, 0), table.n_samples()));
  });
  checks.gaussian_variables = make_variable_indices(table.n_variables());
  std::erase_if(checks.gaussian_variables,
                [&](Index i) { return count * checks.negentropy[i] > kMaxGaussianNegentropy; });
  test_independence(residuals, graph.order, thread_pool, checks);
  return checks;
}

std::vector<Finding> make_check_findings(const AssumptionChecks& checks,
                                         const Recording& recording) {
  std::vector<Finding> findings;
  if (checks.gaussian_variables.size() >= 2) {
    findings.push_back(
        {.kind = Finding::Kind::gaussian_residuals,
         .message = std::format("The residuals of {} can't be told from Gaussian, so the "
                                "directions of the edges among them can't be identified.",
                                describe_columns(recording, checks.gaussian_variables)),
         .channels = checks.gaussian_variables});
  }
  if (!checks.dependent_pairs.empty())
    findings.push_back(make_dependence_finding(checks, recording));
  return findings;
}

std::vector<Finding> find_outlying_rows(const Recording& recording, ThreadPool& thread_pool) {
  Preparation preparation;
  preparation.skip_missing = true;
  std::vector<Finding> findings = whiten(recording, preparation, thread_pool).findings;
  std::erase_if(findings,
                [](const Finding& entry) { return entry.kind != Finding::Kind::glitches; });
  for (Finding& finding : findings) {
    finding.message = std::format(
        "Values far outside the rest are in {} of the rows, first at {}. If they "
        "are errors, correct them, since they can change the graph.",
        sum_range_sizes(finding.samples),
        recording.describe_location(finding.samples.front().begin));
  }
  return findings;
}

}  // namespace unmix::causal
