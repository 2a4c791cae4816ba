#pragma once

#include "preprocessing/robust_metric.h"

namespace unmix {

/// The subspace of the sparse sources among outlying rows. A source has a fixed mixing column and
/// adds to the other sources, so its peaks lie on one line, up to an added inlier. Glitches are
/// scattered, repeat one value, or match a hardware fault: one channel, or all channels equally.
class SparseSourceSubspace {
 public:
  /// `outliers` and `inliers` are raw rows, one per column. `metric` is that of `inliers`.
  SparseSourceSubspace(const Matrix& outliers, const Matrix& inliers, const RobustMetric& metric,
                       ThreadPool& thread_pool);

  /// Whether a row, given in both coordinates of the metric, is an inlier plus these sources.
  [[nodiscard]] bool contains(const Vector& standardised, const Vector& white) const;

 private:
  [[nodiscard]] Vector compute_residual(const Vector& white) const;

  /// Each source's mixing column, standardised and as long as its largest peak.
  std::vector<Vector> columns_;
  /// Their span in white coordinates.
  std::vector<Vector> orthonormal_basis_;
};

}  // namespace unmix
