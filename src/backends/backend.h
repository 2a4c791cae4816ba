// The steps of screening and whitening that read every row. They run on the device that holds the
// rows: the local CPU, a cluster or a GPU.
#pragma once

#include "backends/local/store.h"
#include "recording/sample_subset.h"

namespace unmix {

/// The parameters of `Backend::accumulate_moments`.
struct MomentRequest {
  /// Subtracted from each row before summation.
  Vector shift{};
  /// The rows to copy to `MomentSums::sample`, in ascending order.
  std::vector<Index> sample_indices{};
  bool with_covariance = false;
  bool skips_missing = false;
  /// Shorter runs of all-zero rows may be omitted. 0 disables the search.
  Index min_zero_run_length = 0;
};

/// The result of `Backend::accumulate_moments`. It is additive over row ranges of a recording.
struct MomentSums {
  /// The sum of each channel, followed by the sums of squares or, `with_covariance`, of products in
  /// a lower triangle.
  std::vector<double> sums{};
  Matrix sample{};
  std::vector<Range> missing{};
  std::vector<Range> zero_runs{};
  Index n_zero_rows = 0;
};

/// The distance of a row x is |whitening diag(scales) (x - centre)|.
struct DistanceMetric {
  Vector centre{};
  Vector scales{};
  /// An empty matrix means the identity.
  Matrix whitening{};
};

/// A subset of a recording's rows, and the device that reduces them. The recording must outlive it.
class Backend : public SampleSubset {
 public:
  using SampleSubset::SampleSubset;

  /// The same back end restricted to `ranges`, a result of `merged`. This object must outlive it.
  [[nodiscard]] virtual std::unique_ptr<Backend> select_rows(std::vector<Range> ranges) const = 0;

  virtual MomentSums accumulate_moments(const MomentRequest& request,
                                        ThreadPool& thread_pool) const = 0;

  /// rows C, for the covariance C about `mean`, which is never formed.
  virtual Matrix multiply_by_covariance(const Vector& mean, const Matrix& rows,
                                        ThreadPool& thread_pool) const = 0;

  /// The distance of each row, capped at `kMaxDistance`.
  virtual Eigen::VectorXf compute_distances(const DistanceMetric& metric,
                                            ThreadPool& thread_pool) const = 0;

  /// Stores weights (x - mean) for each row x. The product is taken in float64.
  virtual StoredSamples store_whitened(const Vector& mean, const Matrix& weights,
                                       const Preparation& preparation,
                                       ThreadPool& thread_pool) const = 0;

  static constexpr double kMaxDistance = 1e30;
};

/// A recording whose rows are outside this process's memory, and which chooses its own back end.
class ExternalRecording : public Recording {
 public:
  using Recording::Recording;

  /// The back end on all rows. Throws `OptionError` if it can't run on `device`.
  [[nodiscard]] virtual std::unique_ptr<Backend> open_backend(Device device) const = 0;
};

}  // namespace unmix
