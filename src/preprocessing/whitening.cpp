#include "preprocessing/whitening.h"

#include <algorithm>
#include <format>

#include "core/limits.h"
#include "linalg/leading_eigensystem.h"
#include "linalg/rotations.h"
#include "preprocessing/dimension.h"
#include "preprocessing/findings.h"
#include "preprocessing/rank.h"
#include "preprocessing/rounding.h"
#include "preprocessing/tuning.h"
#include "recording/errors.h"

namespace unmix {
namespace {

/// Whether `n_components` is small enough that a partial eigendecomposition is cheaper.
bool should_use_partial_eigensolver(Index n_components, Index n_channels) {
  return n_channels > tuning::kPartialChannelThreshold &&
         tuning::kPartialChannelsPerComponent * n_components <= n_channels;
}

Index get_max_component_count(const Recording& recording, const Preparation& preparation) {
  return std::min({preparation.n_components.value_or(recording.n_channels()),
                   recording.n_channels(), recording.n_samples() - (preparation.centre ? 1 : 0)});
}

Index get_initial_component_count(const Recording& recording, const Preparation& preparation) {
  const Index max_count = get_max_component_count(recording, preparation);
  return preparation.variance_share ? std::min(max_count, tuning::kPartialInitialComponents)
                                    : max_count;
}

/// The smallest number of `variances` (descending) that sum to `target_variance`; their count plus
/// 1 if the total is smaller.
Index count_components_for_variance(const Vector& variances, double target_variance) {
  Index count = 0;
  for (double sum = 0; count < variances.size(); ++count) {
    sum += variances[count];
    if (sum >= target_variance * (1 - 1e-12)) break;
  }
  return count + 1;
}

void truncate_components(Whitening& whitening, const Vector& variances,
                         const Preparation& preparation) {
  Index count = std::min(variances.size(), preparation.n_components.value_or(variances.size()));
  if (preparation.variance_share) {
    count = std::min(count, count_components_for_variance(
                                variances, *preparation.variance_share * whitening.total_variance));
  }
  whitening.whitening.conservativeResize(count, Eigen::NoChange);
  whitening.dewhitening.conservativeResize(Eigen::NoChange, count);
  for (Index k = 0; k < count; ++k) {
    if (whitening.dewhitening.col(k).maxCoeff() >= -whitening.dewhitening.col(k).minCoeff())
      continue;
    whitening.dewhitening.col(k) *= -1;
    whitening.whitening.row(k) *= -1;
  }
}

void rotate_whitening(Whitening& whitening, const Matrix& rotation, ThreadPool& thread_pool) {
  whitening.whitening = compute_product(rotation, whitening.whitening, &thread_pool);
  whitening.dewhitening = compute_product_transposed(whitening.dewhitening, rotation, &thread_pool);
}

/// Rotates the whitened coordinates to `preparation.basis`. A rotation keeps the data white
/// regardless of rounding error in the axes.
void apply_basis(Whitening& whitening, const Preparation& preparation, ThreadPool& thread_pool) {
  const Index rank = whitening.whitening.rows();
  const bool reduces = preparation.variance_share || preparation.n_components.value_or(rank) < rank;
  if (!reduces && preparation.basis == WhiteningBasis::automatic) return;
  const Matrix patterns = whitening.dewhitening.transpose();
  const Eigensystem principal =
      compute_symmetric_eigensystem(compute_product_transposed(patterns, patterns, &thread_pool));
  rotate_whitening(whitening, principal.vectors, thread_pool);
  truncate_components(whitening, principal.values, preparation);
  if (preparation.basis == WhiteningBasis::zca &&
      whitening.whitening.rows() == whitening.mean.size()) {
    rotate_whitening(
        whitening, compute_polar_factor(whitening.dewhitening.colwise().normalized(), &thread_pool),
        thread_pool);
  }
}

/// Whitens with the leading principal components only. Returns false if
/// `preparation.variance_share` requires too many of them.
bool try_partial_whitening(const Backend& recording, const ChannelStatistics& statistics,
                           const Vector& noise, const Preparation& preparation,
                           ThreadPool& thread_pool, Whitening& whitening) {
  const auto apply_covariance = [&](const Matrix& rows) {
    return statistics.covariance.size() > 0
               ? compute_product(rows, statistics.covariance, &thread_pool)
               : recording.multiply_by_covariance(statistics.mean, rows, thread_pool);
  };
  const Index max_count = get_max_component_count(recording, preparation);
  const double target_variance = preparation.variance_share.value_or(0) * whitening.total_variance;
  for (Index count = get_initial_component_count(recording, preparation);
       should_use_partial_eigensolver(count, recording.n_channels());
       count = std::min(2 * count, max_count)) {
    const Eigensystem leading =
        compute_leading_eigensystem(apply_covariance, recording.n_channels(), count, thread_pool);
    Index rank = 1;
    while (rank < count &&
           leading.values[rank] > tuning::kPartialMinRelativeEigenvalue * leading.values[0] &&
           leading.values[rank] > tuning::kPartialRoundingNoiseMargin *
                                      leading.vectors.row(rank).cwiseAbs2().dot(noise)) {
      ++rank;
    }
    if (rank == count && count < max_count &&
        count_components_for_variance(leading.values, target_variance) > count)
      continue;
    const Vector deviations = leading.values.head(rank).cwiseSqrt();
    const Vector is_varying = (statistics.variances.array() > 0).cast<double>();
    const Matrix axes = leading.vectors.topRows(rank) * is_varying.asDiagonal();
    whitening.whitening = deviations.cwiseInverse().asDiagonal() * axes;
    whitening.dewhitening = axes.transpose() * deviations.asDiagonal();
    truncate_components(whitening, leading.values.head(rank), preparation);
    return true;
  }
  return false;
}

void check_moments(const Recording& recording, const ChannelStatistics& statistics) {
  for (Index channel = 0; channel < recording.n_channels(); ++channel) {
    const double variance = statistics.variances[channel];
    if (variance < kMaxStandardDeviation * kMaxStandardDeviation &&
        (variance <= 0 || variance > 1 / (kMaxStandardDeviation * kMaxStandardDeviation)))
      continue;
    throw make_input_error(
        recording,
        std::format("{}: the values vary by more than {:g} or less than {:g}; rescale them",
                    recording.describe_channel(channel), kMaxStandardDeviation,
                    1 / kMaxStandardDeviation));
  }
  if (!(statistics.variances.array() > 0).any()) {
    throw make_input_error(recording, "the data has no variation: every channel is constant");
  }
}

void check_size(const Recording& recording, const Preparation& preparation, Index count) {
  if (count > kMaxComponents) {
    throw make_input_error(
        recording, std::format("{} x {} samples x channels would give {} components, and the limit "
                               "is {}. Transpose the data, or reduce n_components (--components)",
                               recording.n_samples(), recording.n_channels(),
                               get_max_component_count(recording, preparation), kMaxComponents));
  }
}

}  // namespace

bool needs_covariance(const Recording& recording, const Preparation& preparation) {
  const Index n_channels = recording.n_channels();
  const Index count = preparation.basis == WhiteningBasis::none
                          ? n_channels
                          : get_initial_component_count(recording, preparation);
  check_size(recording, preparation, count);
  return !should_use_partial_eigensolver(count, n_channels) ||
         n_channels <=
             std::min<Index>(tuning::kMaxExplicitCovarianceChannels, recording.n_samples());
}

Whitening compute_whitening(const Backend& recording, const ChannelStatistics& statistics,
                            const Preparation& preparation, ThreadPool& thread_pool,
                            std::vector<Finding>& findings) {
  check_moments(recording, statistics);
  const Index n_channels = recording.n_channels();
  Whitening whitening{.mean = statistics.mean, .total_variance = statistics.variances.sum()};
  if (preparation.basis == WhiteningBasis::none) {
    whitening.whitening = whitening.dewhitening = Matrix::Identity(n_channels, n_channels);
    return whitening;
  }
  add_constant_channels_finding(recording, statistics.variances, findings);
  const Vector noise = preparation.screen_rounding
                           ? estimate_rounding_variances(recording, statistics, thread_pool)
                           : Vector::Zero(n_channels);
  Subspace subspace;
  Index n_noise_directions = 0;
  if (!try_partial_whitening(recording, statistics, noise, preparation, thread_pool, whitening)) {
    if (statistics.covariance.size() == 0)
      check_size(recording, preparation, n_channels / tuning::kPartialChannelsPerComponent);
    subspace = find_signal_subspace(
        recording,
        statistics.covariance.size() > 0
            ? statistics
            : compute_channel_statistics(recording, preparation, true, thread_pool),
        noise, thread_pool);
    const Matrix axes = preparation.auto_components
                            ? find_axes_above_noise(recording, subspace, thread_pool)
                            : Matrix();
    whitening.whitening = std::move(subspace.whitening);
    whitening.dewhitening = std::move(subspace.dewhitening);
    if (axes.size() > 0) {
      n_noise_directions = axes.cols() - axes.rows();
      rotate_whitening(whitening, axes, thread_pool);
    }
    apply_basis(whitening, preparation, thread_pool);
    check_size(recording, preparation, whitening.whitening.rows());
  }
  const Index n_varying = (statistics.variances.array() > 0).count();
  const Index count = whitening.whitening.rows() + n_noise_directions;
  if (!preparation.variance_share &&
      count < std::min(n_varying, get_max_component_count(recording, preparation))) {
    add_rank_finding(recording, subspace, count, findings);
  }
  return whitening;
}

bool is_ill_conditioned(const Whitening& whitening, const ChannelStatistics& statistics) {
  return (whitening.whitening * statistics.variances.cwiseMax(0).cwiseSqrt().asDiagonal())
             .squaredNorm() > tuning::kIllConditionedSquaredNorm;
}

}  // namespace unmix
