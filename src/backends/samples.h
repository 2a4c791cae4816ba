// The solvers' interface to the data. A solver requests statistics over the samples and handles
// only small matrices, so it is independent of where the samples are stored.
#pragma once

#include <memory>
#include <vector>

#include "backends/selection.h"
#include "backends/tile_request.h"
#include "core/thread_pool.h"
#include "kernels/nonlinearity.h"
#include "unmix/options.h"

namespace unmix {

/// The statistics that one pass computes, for the sources y = unmixing z of the samples z.
struct PassRequest {
  enum class Cross : std::uint8_t { none, sources, samples };
  enum class Curvature : std::uint8_t { none, slope, squared_score };

  Matrix unmixing{};
  /// Empty, one shared by all sources, or one per source.
  std::vector<Nonlinearity> nonlinearities{};
  Cross cross = Cross::none;
  Curvature curvature = Curvature::none;
  /// Empty, or one per source: each maps its source's values to `kHistogramBins` histogram bins.
  std::vector<Warp> warps{};
  bool with_extrema = false;
  /// May be float64 even if the samples are float32.
  Precision precision = Precision::float32;
};

/// The result of a `PassRequest`. Fields that were not requested are empty. E is the sample mean.
struct PassStatistics {
  Vector loss{};           ///< E G_i(y_i)
  Vector slope{};          ///< E G_i''(y_i)
  Vector squared_score{};  ///< E G_i'(y_i)^2, for `Curvature::squared_score`
  Matrix cross{};          ///< E G_i'(y_i) y_j, or with z_j for y_j
  Matrix curvature{};      ///< E G_i''(y_i) y_j^2, or with G_i'^2 for G_i''
  Matrix counts{};         ///< One histogram per row.
  Vector minimum{};
  Vector maximum{};
};

/// Every method may be called concurrently from several threads, each with its own thread pool.
class Samples {
 public:
  virtual ~Samples() = default;

  [[nodiscard]] virtual Index get_sample_count() const = 0;
  [[nodiscard]] virtual Index get_dimension_count() const = 0;
  [[nodiscard]] virtual Precision get_precision() const = 0;

  virtual PassStatistics compute_statistics(const PassRequest& request,
                                            ThreadPool& thread_pool) const = 0;

  /// Runs a `TypedRequest`. Throws `OptionError` if the samples are on a cluster or a GPU.
  template <class Request>
  auto compute_result(const Request& request, ThreadPool& thread_pool) const {
    return request.make_result(sum_tiles(request, thread_pool), get_sample_count());
  }

  /// E z z^T.
  virtual Matrix compute_covariance(ThreadPool& thread_pool) const = 0;

  /// Returns the selected samples. They share this object's storage, unless a copy is small.
  virtual std::unique_ptr<Samples> select_subset(const Selection& selection,
                                                 ThreadPool& thread_pool) const = 0;

  /// Returns the values of a small `selection`, one sample per column.
  [[nodiscard]] virtual Matrix gather_values(const Selection& selection) const = 0;

 private:
  virtual std::vector<double> sum_tiles(const TileRequest& request, ThreadPool& thread_pool) const;
};

}  // namespace unmix
