#include "preprocessing/rank.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "linalg/linalg.h"
#include "preprocessing/noise_floor.h"
#include "preprocessing/tuning.h"
#include "preprocessing/weak_signals.h"

namespace unmix {
namespace {

double compute_eigenvalue_threshold(double max_eigenvalue) {
  return std::max(tuning::kMinCorrelationEigenvalue,
                  tuning::kMinRelativeEigenvalue * max_eigenvalue);
}

/// Whether the mean over channels is within the rounding error of a subtracted average.
bool is_average_referenced(const Matrix& covariance, const Vector& deviations,
                           const Vector& noise) {
  const auto size = static_cast<double>(deviations.size());
  if (size < 2) return false;
  const double deviation = std::sqrt(std::max(covariance.sum(), 0.0)) / size;
  // Rounding error as large as the signal is no indication of an average reference.
  const double rounding_bound =
      std::min(tuning::kReferenceRoundingMargin * noise.cwiseSqrt().mean(),
               tuning::kReferenceSignalFraction * deviations.mean() / std::sqrt(size));
  return deviation < rounding_bound ||
         (size >= 3 && deviation < deviations.minCoeff() / tuning::kReferenceDeviationDivisor);
}

void remove_direction(Matrix& symmetric, const Vector& unit) {
  const Matrix projector =
      Matrix::Identity(unit.size(), unit.size()) - compute_product_transposed(unit, unit);
  symmetric = compute_product(compute_product(projector, symmetric), projector);
}

bool has_full_rank(Matrix excess) {
  excess.diagonal().array() -=
      compute_eigenvalue_threshold(excess.cwiseAbs().rowwise().sum().maxCoeff());
  return compute_cholesky(excess).has_value();
}

/// The orthonormal rows that `excess` is clearly positive on, at least one, and the weak signals.
Matrix select_signal_directions(const Matrix& excess, const WeakSignalTest& weak_signal_test,
                                Index max_rank) {
  const Eigensystem system = compute_symmetric_eigensystem(excess);
  const Index rank =
      (system.values.array() > compute_eigenvalue_threshold(system.values[0])).count();
  std::vector<Index> rows(std::clamp<Index>(rank, 1, max_rank));
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::copy(weak_signal_test.find_signals(system.vectors, std::ssize(rows)),
                    std::back_inserter(rows));
  rows.resize(std::min(std::ssize(rows), max_rank));
  return system.vectors(rows, Eigen::indexing::all);
}

Subspace compute_subspace(const ChannelStatistics& statistics, const Vector& rounding_variances,
                          Index max_rank, ThreadPool& thread_pool) {
  std::vector<Index> varying;
  for (Index channel = 0; channel < statistics.variances.size(); ++channel) {
    if (statistics.variances[channel] > 0) varying.push_back(channel);
  }
  const Matrix covariance = statistics.covariance(varying, varying);
  // A channel that spans at most about two steps is a flag or a count: its values are exact.
  const Vector noise = rounding_variances(varying).binaryExpr(
      covariance.diagonal(),
      [](double rounding, double variance) { return variance < 12 * rounding ? 0 : rounding; });
  const Vector deviations = covariance.diagonal().cwiseSqrt();
  const Vector scales = deviations.cwiseInverse();
  const Matrix correlation = scales.asDiagonal() * covariance * scales.asDiagonal();

  Subspace subspace;
  Matrix excess = correlation;
  excess.diagonal() -= tuning::kRoundingNoiseMargin * noise.cwiseQuotient(covariance.diagonal());
  subspace.has_average_reference =
      noise.any() && is_average_referenced(covariance, deviations, noise);
  if (subspace.has_average_reference) remove_direction(excess, deviations.normalized());

  std::optional<Matrix> factor;
  if (covariance.rows() <= max_rank && has_full_rank(excess))
    factor = compute_cholesky(correlation);
  Matrix whitening;
  Matrix dewhitening;
  if (factor) {
    whitening = invert_lower_triangular(*factor, &thread_pool);
    dewhitening = std::move(*factor);
  } else {
    const Matrix sample = statistics.sample(varying, Eigen::indexing::all);
    // The reference's own direction is weak whatever its distribution.
    const Vector tested_noise = noise * (subspace.has_average_reference ? 0 : 1);
    Matrix signal_axes =
        select_signal_directions(excess, {sample, covariance, tested_noise}, max_rank);
    const auto factorise_correlation = [&] {
      return compute_cholesky(compute_product_transposed(
          compute_product(signal_axes, correlation, &thread_pool), signal_axes, &thread_pool));
    };
    while (!(factor = factorise_correlation()))
      signal_axes.conservativeResize(signal_axes.rows() - 1, Eigen::NoChange);
    whitening =
        compute_product(invert_lower_triangular(*factor, &thread_pool), signal_axes, &thread_pool);
    dewhitening = compute_product(signal_axes.transpose(), *factor, &thread_pool);
    const Vector dropped_weights = 1 - signal_axes.colwise().squaredNorm().transpose().array();
    for (Index k = 0; k < dropped_weights.size(); ++k) {
      if (dropped_weights[k] > tuning::kDependentChannelWeight * dropped_weights.maxCoeff() &&
          signal_axes.rows() < signal_axes.cols())
        subspace.dependent_channels.push_back(varying[k]);
    }
  }
  subspace.whitening = Matrix::Zero(whitening.rows(), statistics.variances.size());
  subspace.dewhitening = subspace.whitening.transpose();
  subspace.whitening(Eigen::indexing::all, varying) = whitening * scales.asDiagonal();
  subspace.dewhitening(varying, Eigen::indexing::all) = deviations.asDiagonal() * dewhitening;
  return subspace;
}

}  // namespace

Subspace find_signal_subspace(const Backend& backend, const ChannelStatistics& statistics,
                              const Vector& rounding_variances, ThreadPool& thread_pool) {
  const Index max_rank = statistics.n_samples - (statistics.mean.any() ? 1 : 0);
  Subspace subspace = compute_subspace(statistics, rounding_variances, max_rank, thread_pool);
  if (!rounding_variances.any()) return subspace;
  const Index noise_count =
      count_noise_floor_directions(backend, statistics, subspace, thread_pool);
  if (noise_count == 0) return subspace;
  return compute_subspace(statistics, rounding_variances, subspace.whitening.rows() - noise_count,
                          thread_pool);
}

}  // namespace unmix
