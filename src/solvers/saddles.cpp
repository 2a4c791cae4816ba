#include "solvers/saddles.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "densities/contrast.h"
#include "solvers/dependent_pairs.h"
#include "solvers/tuning.h"

namespace unmix {
namespace {

/// The square root of each row's negentropy.
Vector compute_contrast_magnitudes(Subsample& subsample, const Matrix& rows) {
  const Options& options = subsample.get_problem().options;
  Vector negentropy = Vector::Zero(rows.rows());
  for (const ContrastTerm& term : options.custom_contrast ? make_contrast_terms(Contrast::logcosh)
                                                          : make_contrast_terms(options)) {
    const PassStatistics statistics = subsample.compute_pass_statistics(
        {.unmixing = rows, .nonlinearities = {term.nonlinearity}});
    negentropy.array() += term.weight * (statistics.loss.array() - term.gaussian_mean).square();
  }
  return negentropy.cwiseSqrt();
}

/// The `pairs` whose contrast on `subsample` increases significantly under a 45-degree rotation.
std::vector<DependentPair> filter_saddle_pairs(Subsample& subsample, const Matrix& unit_rows,
                                               const std::vector<DependentPair>& pairs) {
  std::vector<DependentPair> saddle_pairs;
  if (pairs.empty()) return saddle_pairs;
  Matrix rows(4 * pairs.size(), unit_rows.cols());
  for (Index k = 0; k < std::ssize(pairs); ++k) {
    rows.row(4 * k) = rows.row(4 * k + 2) = unit_rows.row(pairs[k].first);
    rows.row(4 * k + 1) = rows.row(4 * k + 3) = unit_rows.row(pairs[k].second);
    rotate_row_pair(rows, 4 * k + 2, 4 * k + 3, std::numbers::pi / 4);
  }
  rows.rowwise().normalize();
  const Vector magnitudes = compute_contrast_magnitudes(subsample, rows);
  const double standard_error = 1 / std::sqrt(static_cast<double>(subsample.get_sample_count()));
  for (Index k = 0; k < std::ssize(pairs); ++k) {
    const double before = magnitudes.segment(4 * k, 2).sum();
    const double after = magnitudes.segment(4 * k + 2, 2).sum();
    if (after > tuning::kMinSaddleGain * before && after > before + standard_error)
      saddle_pairs.push_back(pairs[k]);
  }
  return saddle_pairs;
}

bool rotate_saddle_pairs(Problem& problem, Matrix& unmixing) {
  const Matrix unit_rows = unmixing.rowwise().normalized();
  const Index size = unmixing.rows();
  Subsample full_data = problem.get_full_data();
  std::vector<DependentPair> pairs{{0, 1}};
  if (size > 2) {
    const Index count =
        std::clamp(full_data.get_sample_count() / 2, tuning::kSaddleScreeningSamples / 2,
                   tuning::kSaddleScreeningSamples);
    pairs = find_top_dependent_pairs(
        full_data.compute_sources(unit_rows, count),
        tuning::kSaddleBasePairs + size / tuning::kSaddleComponentsPerPair, problem.thread_pool);
  }
  problem.with_subsample(tuning::kSaddleTrialSamples, [&](Subsample& subsample) {
    if (!subsample.is_full_data()) pairs = filter_saddle_pairs(subsample, unit_rows, pairs);
  });
  pairs = filter_saddle_pairs(full_data, unit_rows, pairs);
  std::vector<bool> is_turned(size);
  for (const DependentPair& pair : pairs) {
    if (is_turned[pair.first] || is_turned[pair.second]) continue;
    is_turned[pair.first] = is_turned[pair.second] = true;
    rotate_row_pair(unmixing, pair.first, pair.second, std::numbers::pi / 4);
  }
  return !pairs.empty();
}

}  // namespace

void escape_saddle_points(Problem& problem, Solution& solution,
                          const std::function<void(Subsample&)>& resume) {
  if (!problem.options.saddle_test || solution.unmixing.rows() < 2) return;
  for (int round = 0; round < tuning::kMaxSaddleRounds; ++round) {
    if (!solution.converged || problem.progress.is_at_iteration_limit()) return;
    if (!rotate_saddle_pairs(problem, solution.unmixing)) return;
    Subsample subsample = problem.get_full_data();
    resume(subsample);
  }
}

}  // namespace unmix
