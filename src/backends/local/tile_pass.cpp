#include "backends/local/tile_pass.h"

#include <algorithm>

#include "kernels/products.h"
#include "kernels/rowwise.h"
#include "kernels/scores.h"

namespace unmix {
namespace {

Index count_cross_columns(const PassRequest& request) {
  if (request.cross == PassRequest::Cross::none) return 0;
  return request.cross == PassRequest::Cross::sources ? request.unmixing.rows()
                                                      : request.unmixing.cols();
}

bool is_custom(const Nonlinearity& nonlinearity) {
  return nonlinearity.kind == Nonlinearity::Kind::custom;
}

}  // namespace

template <class T>
TilePass<T>::TilePass(const PassRequest& request)
    : request_(request),
      unmixing_(request.unmixing.cast<T>()),
      n_sources_(request.unmixing.rows()),
      n_cross_columns_(count_cross_columns(request)),
      n_curvature_columns_(request.curvature == PassRequest::Curvature::none ? 0 : n_sources_),
      has_custom_function_(std::ranges::any_of(request.nonlinearities, is_custom)),
      group_size_(has_custom_function_ ? n_sources_ : kernels::kRowGroup),
      cross_offset_(3 * n_sources_),
      curvature_offset_(cross_offset_ + n_sources_ * n_cross_columns_),
      counts_offset_(curvature_offset_ + n_sources_ * n_curvature_columns_) {}

template <class T>
Index TilePass<T>::get_tile_size() const {
  // A call into Python costs as much as thousands of values.
  if (has_custom_function_) return std::clamp<Index>(65536 / n_sources_, 512, 16384);
  // Long enough to amortise the horizontal sums, with one group of scores in the L1 cache.
  return 3072 / Index{sizeof(T)};
}

template <class T>
Index TilePass<T>::estimate_work_per_sample() const {
  constexpr Index kScoreWork = 16;
  return n_sources_ * (unmixing_.cols() + kScoreWork + n_cross_columns_ + n_curvature_columns_) +
         get_bin_count() / 2;
}

template <class T>
typename TilePass<T>::Tiles TilePass<T>::allocate_tiles(Scratch& scratch, Index tile_size) const {
  return {scratch.allocate_tile<T>(n_sources_, tile_size),
          scratch.allocate_tile<T>(n_curvature_columns_, tile_size),
          scratch.allocate_tile<T>(group_size_, tile_size),
          scratch.allocate_tile<T>(group_size_, tile_size)};
}

template <class T>
const Nonlinearity& TilePass<T>::get_nonlinearity(Index row) const {
  return request_.nonlinearities[request_.nonlinearities.size() == 1 ? 0 : row];
}

template <class T>
void TilePass<T>::accumulate_tile(Panels<const T> samples, Index count, const Tiles& tiles,
                                  double* sums) const {
  const Panels<T> sources = to_panels(tiles.sources.slice_columns(0, count));
  const Panels<T> squares = to_panels(tiles.squares.slice_columns(0, count));
  const Index n_dimensions = unmixing_.cols();
  kernels::multiply_matrices({unmixing_.data(), n_sources_, n_dimensions, n_dimensions}, samples,
                             sources);
  for (Index row = 0; row < std::ssize(request_.warps); ++row) {
    kernels::add_histogram(request_.warps[row], std::span<const T>(tiles.sources.row(row), count),
                           std::span(sums + counts_offset_ + row * kHistogramBins, kHistogramBins));
  }
  if (request_.nonlinearities.empty()) return;
  if (n_curvature_columns_ > 0) kernels::square_values(sources, squares);

  const Panels<const T> cross_operand =
      request_.cross == PassRequest::Cross::samples ? samples : sources;
  const Rows<double> cross{sums + cross_offset_, n_sources_, n_cross_columns_, n_cross_columns_};
  const Rows<double> curvature{sums + curvature_offset_, n_sources_, n_curvature_columns_,
                               n_curvature_columns_};
  for (Index first = 0; first < n_sources_; first += group_size_) {
    const Index n_rows = std::min(group_size_, n_sources_ - first);
    const Panels<T> scores = to_panels(tiles.scores.rows(0, n_rows).slice_columns(0, count));
    const Panels<T> weights = to_panels(tiles.weights.rows(0, n_rows).slice_columns(0, count));
    score_rows({first, first + n_rows}, count, tiles, sums);
    if (n_cross_columns_ > 0)
      kernels::add_row_products(scores, cross_operand, cross.rows(first, n_rows));
    if (request_.curvature == PassRequest::Curvature::squared_score) {
      kernels::square_values(scores, weights, sums + 2 * n_sources_ + first);
    }
    if (n_curvature_columns_ > 0)
      kernels::add_row_products(weights, squares, curvature.rows(first, n_rows));
  }
}

template <class T>
void TilePass<T>::score_rows(Range rows, Index count, const Tiles& tiles, double* sums) const {
  const bool keeps_slopes = request_.curvature == PassRequest::Curvature::slope;
  for (Index row = rows.begin, end = 0; row < rows.end; row = end) {
    const Nonlinearity& current = get_nonlinearity(row);
    end = row + 1;
    if (is_custom(current)) {
      while (end < rows.end && get_nonlinearity(end).function == current.function) ++end;
      score_custom_rows({row, end}, rows.begin, count, tiles, sums);
      continue;
    }
    const kernels::ScoreSums row_sums =
        kernels::apply_nonlinearity(current, std::span<const T>(tiles.sources.row(row), count),
                                    tiles.scores.row(row - rows.begin),
                                    keeps_slopes ? tiles.weights.row(row - rows.begin) : nullptr);
    sums[row] += row_sums.loss;
    sums[n_sources_ + row] += row_sums.slope;
  }
}

template <class T>
void TilePass<T>::score_custom_rows(Range rows, Index first, Index count, const Tiles& tiles,
                                    double* sums) const {
  const Index n_rows = rows.size();
  Matrix block = Matrix::Zero(4 * n_rows, count);
  const auto get_section = [&](Index index) {
    return view_rows(block).rows(index * n_rows, n_rows);
  };
  const auto copy_padded = [&](const double* from, T* to) {
    std::fill(std::copy_n(from, count, to), to + round_up(count, kPanel), T{0});
  };
  for (Index k = 0; k < n_rows; ++k) {
    std::copy_n(tiles.sources.row(rows.begin + k), count, get_section(0).row(k));
  }
  (*get_nonlinearity(rows.begin).function)(
      {get_section(0), get_section(1), get_section(2), get_section(3)});
  for (Index k = 0, row = rows.begin; k < n_rows; ++k, ++row) {
    sums[row] += block.row(n_rows + k).sum();
    sums[n_sources_ + row] += block.row(3 * n_rows + k).sum();
    copy_padded(get_section(2).row(k), tiles.scores.row(row - first));
    copy_padded(get_section(3).row(k), tiles.weights.row(row - first));
  }
}

template <class T>
PassStatistics TilePass<T>::to_statistics(std::span<const double> sums, Index n_samples) const {
  const auto map_matrix = [&](Index offset, Index n_rows, Index n_columns) {
    return Eigen::Map<const Matrix>(sums.data() + offset, n_rows, n_columns);
  };
  const double weight = 1 / static_cast<double>(n_samples);
  return {.loss = weight * map_matrix(0, n_sources_, 1),
          .slope = weight * map_matrix(n_sources_, n_sources_, 1),
          .squared_score = weight * map_matrix(2 * n_sources_, n_sources_, 1),
          .cross = weight * map_matrix(cross_offset_, n_sources_, n_cross_columns_),
          .curvature = weight * map_matrix(curvature_offset_, n_sources_, n_curvature_columns_),
          .counts = map_matrix(counts_offset_, std::ssize(request_.warps), kHistogramBins)};
}

template class TilePass<float>;
template class TilePass<double>;

}  // namespace unmix
