// The fused pass: multiplies, applies the score function and accumulates while a tile is in the
// cache.
#pragma once

#include <span>

#include "backends/samples.h"
#include "kernels/panels.h"

namespace unmix {

/// One request, prepared for tiles of type T. The sums are one flat array, so that blocks can be
/// added element-wise.
template <class T>
class TilePass {
 public:
  explicit TilePass(const PassRequest& request);

  /// The working memory of one thread.
  struct Tiles {
    Rows<T> sources;
    Rows<T> squares;
    Rows<T> scores;
    Rows<T> weights;
  };

  [[nodiscard]] Index get_sum_count() const { return counts_offset_ + get_bin_count(); }
  [[nodiscard]] Index get_tile_size() const;
  [[nodiscard]] Index estimate_work_per_sample() const;
  /// A custom function must be called from the thread that started the fit.
  [[nodiscard]] bool has_custom_function() const { return has_custom_function_; }

  Tiles allocate_tiles(Scratch& scratch, Index tile_size) const;

  /// Adds the first `count` of these samples, whose padding is zero, to `sums`. `tiles.sources`
  /// then holds their sources.
  void accumulate_tile(Panels<const T> samples, Index count, const Tiles& tiles,
                       double* sums) const;

  [[nodiscard]] PassStatistics to_statistics(std::span<const double> sums, Index n_samples) const;

 private:
  [[nodiscard]] Index get_bin_count() const { return std::ssize(request_.warps) * kHistogramBins; }
  [[nodiscard]] const Nonlinearity& get_nonlinearity(Index row) const;
  void score_rows(Range rows, Index count, const Tiles& tiles, double* sums) const;
  void score_custom_rows(Range rows, Index first, Index count, const Tiles& tiles,
                         double* sums) const;

  const PassRequest& request_;
  Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> unmixing_;
  Index n_sources_;
  Index n_cross_columns_;
  Index n_curvature_columns_;
  bool has_custom_function_;
  Index group_size_;
  // The sums hold the losses, the slopes and the squared scores, followed by the sections at these
  // offsets.
  Index cross_offset_;
  Index curvature_offset_;
  Index counts_offset_;
};

extern template class TilePass<float>;
extern template class TilePass<double>;

}  // namespace unmix
