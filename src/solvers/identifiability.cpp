#include "solvers/identifiability.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "densities/contrast.h"
#include "solvers/tuning.h"

namespace unmix {
namespace {

/// ICA overfits, so components in a Gaussian subspace appear slightly non-Gaussian. Returns the
/// approximate maximum of N J over `count` such components, fitted to simulations.
double compute_gaussian_threshold(Index count, double sample_count) {
  const auto k = static_cast<double>(count);
  return tuning::kGaussianThresholdOffset +
         k * (tuning::kGaussianThresholdSlope +
              tuning::kGaussianThresholdOverfit * std::sqrt(k / std::max(sample_count, k)));
}

/// The effective sample count of each source in `subsample`: the variances due to subsampling and
/// autocorrelation add.
Vector compute_effective_subsample_sizes(const Subsample& subsample, Index size,
                                         const Vector& effective_counts) {
  const auto count = static_cast<double>(subsample.get_sample_count());
  if (effective_counts.size() == 0) return Vector::Constant(size, count);
  const auto total_count = static_cast<double>(subsample.get_problem().samples.get_sample_count());
  return (1 / count - 1 / total_count + effective_counts.array().inverse()).inverse();
}

std::vector<Index> find_gaussian_components(const Vector& negentropy, const Vector& sample_counts,
                                            double margin) {
  const Vector statistics = negentropy.cwiseProduct(sample_counts);
  std::vector<Index> order(negentropy.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Index k) { return statistics[k]; });
  while (!order.empty() &&
         statistics[order.back()] >
             margin * compute_gaussian_threshold(std::ssize(order), sample_counts[order.back()])) {
    order.pop_back();
  }
  std::ranges::sort(order);
  return order;
}

}  // namespace

GaussianityAnalysis analyse_subsample_gaussianity(Subsample& subsample, const Matrix& unmixing,
                                                  const Vector& effective_counts) {
  static const std::vector<ContrastTerm> terms = make_contrast_terms(Contrast::skew);
  GaussianityAnalysis analysis{{.negentropy = Vector::Zero(unmixing.rows())}, {}};
  for (const ContrastTerm& term : terms) {
    const PassStatistics statistics = subsample.compute_pass_statistics(
        {.unmixing = unmixing, .nonlinearities = {term.nonlinearity}});
    const Vector excess = statistics.loss.array() - term.gaussian_mean;
    analysis.diagnostics.negentropy += term.weight * excess.cwiseAbs2();
    if (term.nonlinearity.kind != Nonlinearity::Kind::log_cosh) continue;
    for (const double value : excess) analysis.is_super_gaussian.push_back(value < 0);
  }
  analysis.diagnostics.gaussian_components = find_gaussian_components(
      analysis.diagnostics.negentropy,
      compute_effective_subsample_sizes(subsample, unmixing.rows(), effective_counts),
      subsample.is_full_data() ? 1 : tuning::kGaussianitySubsampleMargin);
  return analysis;
}

GaussianityAnalysis analyse_gaussianity(Problem& problem, const Matrix& unmixing,
                                        const Vector& effective_counts) {
  GaussianityAnalysis analysis;
  bool is_conclusive = false;
  // Once all sources are significantly non-Gaussian on a subsample, the remainder is not read.
  for (Index count = std::max(tuning::kGaussianityInitialSamples,
                              tuning::kGaussianitySamplesPerComponent * unmixing.rows());
       !is_conclusive; count *= tuning::kGaussianitySampleGrowth) {
    problem.with_subsample(count, [&](Subsample& subsample) {
      analysis = analyse_subsample_gaussianity(subsample, unmixing, effective_counts);
      is_conclusive = subsample.is_full_data() || analysis.diagnostics.gaussian_components.empty();
    });
  }
  return analysis;
}

}  // namespace unmix
