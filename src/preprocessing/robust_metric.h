#pragma once

#include <span>

#include "backends/backend.h"
#include "preprocessing/tuning.h"

namespace unmix {

/// The max(3, fraction n)-th largest of n `sorted` values.
template <class T>
double get_upper_quantile(std::span<const T> sorted, double fraction) {
  const auto rank =
      static_cast<std::size_t>(std::ceil(fraction * static_cast<double>(sorted.size())));
  return sorted[sorted.size() -
                std::min(std::max<std::size_t>(rank, tuning::kMinQuantileRank), sorted.size())];
}

struct RobustMetricOptions {
  /// The fraction of the rows that has no influence, and lies beyond a distance of 1.
  double tail_fraction = tuning::kMetricTailFraction;
  /// Added to each channel's variance, in units of its squared range.
  double ridge = tuning::kMetricRidge;
};

/// A Mahalanobis distance from the inliers, estimated without the most distant rows. Each matrix
/// holds one data row per column.
class RobustMetric {
 public:
  RobustMetric(const Matrix& sample, ThreadPool& thread_pool,
               const RobustMetricOptions& options = {});

  /// False if nearly all rows are equal, so that the scale is zero.
  [[nodiscard]] bool is_usable() const { return radius_ > 0; }

  /// Centres `raw` and divides each channel by its range.
  [[nodiscard]] Matrix standardise(Matrix raw) const;
  [[nodiscard]] Vector compute_distances(const Matrix& standardised,
                                         ThreadPool* thread_pool = nullptr) const;
  /// `compute_distances` of `standardise`, in the form that a back end takes.
  [[nodiscard]] DistanceMetric get_distance_metric() const {
    return {centre_, inverse_ranges_ / radius_, whitening_};
  }
  /// P x, for the matrix P with distance^2 = x^T P x.
  [[nodiscard]] Matrix multiply_by_precision(const Matrix& standardised) const;
  /// Coordinates in which the distance is Euclidean.
  [[nodiscard]] Matrix whiten(const Matrix& standardised, ThreadPool* thread_pool = nullptr) const;
  /// The smallest distance that a change to one channel can give each row.
  [[nodiscard]] Vector compute_single_channel_residuals(const Matrix& standardised) const;
  [[nodiscard]] const Vector& get_inverse_ranges() const { return inverse_ranges_; }

  /// The maximum change in distance along a unit-norm combination of `columns`, which are raw
  /// values.
  [[nodiscard]] double compute_max_gain(const Matrix& columns, ThreadPool& thread_pool) const;

 private:
  [[nodiscard]] Vector compute_precision_diagonal() const;
  void update_centre(Matrix& standardised, const Vector& is_inlier);
  void update_whitening(const Matrix& standardised, const Vector& is_inlier, double ridge,
                        ThreadPool& thread_pool);

  Vector centre_;
  Vector inverse_ranges_;
  /// Empty if the sample is too small for a covariance; channels then count as uncorrelated.
  Matrix whitening_;
  double radius_ = 1;
};

}  // namespace unmix
