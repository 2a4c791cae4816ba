#pragma once

#include "backends/backend.h"

namespace unmix {

/// The back end for the local CPU.
class LocalBackend : public Backend {
 public:
  using Backend::Backend;
  explicit LocalBackend(const Recording& recording)
      : Backend(recording, complement_ranges({}, recording.n_samples())) {}

  [[nodiscard]] std::unique_ptr<Backend> select_rows(std::vector<Range> ranges) const override;
  MomentSums accumulate_moments(const MomentRequest& request,
                                ThreadPool& thread_pool) const override;
  Matrix multiply_by_covariance(const Vector& mean, const Matrix& rows,
                                ThreadPool& thread_pool) const override;
  Eigen::VectorXf compute_distances(const DistanceMetric& metric,
                                    ThreadPool& thread_pool) const override;
  StoredSamples store_whitened(const Vector& mean, const Matrix& weights,
                               const Preparation& preparation,
                               ThreadPool& thread_pool) const override;
};

/// Throws the `InputError` for the first NaN or infinity in row `sample`, which must hold one.
[[noreturn]] void throw_missing_value_error(const Recording& recording, Index sample);

/// Appends `sample` to the ascending `ranges`, extending the last range if it is adjacent.
void append_sample(std::vector<Range>& ranges, Index sample);

}  // namespace unmix
