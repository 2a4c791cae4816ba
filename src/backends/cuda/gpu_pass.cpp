#include "backends/cuda/gpu_pass.h"

#include <algorithm>
#include <bit>

namespace unmix::cuda {
namespace {

/// A multiple of `width` that saturates a large GPU, with at least 16 of the `length` steps per
/// thread where possible.
Index count_threads(Index width, Index length) {
  constexpr Index kSaturatingThreads = Index{1} << 18;
  return width * std::max<Index>(std::min(kSaturatingThreads / width, length / 16), 1);
}

/// The inverse of `to_order_key`.
double from_order_key(unsigned long long key) {
  return std::bit_cast<double>(key >> 63U != 0 ? key ^ 1ULL << 63U : ~key);
}

/// The offsets of a request's sums in one flat array, which starts with `Score::means`.
struct SumsLayout {
  explicit SumsLayout(const PassRequest& request)
      : n_sources(request.unmixing.rows()),
        n_cross_columns(request.cross == PassRequest::Cross::none      ? 0
                        : request.cross == PassRequest::Cross::sources ? n_sources
                                                                       : request.unmixing.cols()),
        n_curvature_columns(request.curvature == PassRequest::Curvature::none ? 0 : n_sources),
        n_histograms(std::ssize(request.warps)) {}

  [[nodiscard]] PassStatistics to_statistics(const std::vector<double>& sums,
                                             const std::vector<unsigned long long>& keys,
                                             Index n_samples) const {
    const auto compute_mean = [&](Index offset, Index n_columns) -> Matrix {
      return Eigen::Map<const Matrix>(sums.data() + offset, n_sources, n_columns) /
             static_cast<double>(n_samples);
    };
    Vector tops(keys.size());
    std::ranges::transform(keys, tops.begin(), from_order_key);
    return {compute_mean(0, 1),
            compute_mean(n_sources, 1),
            compute_mean(2 * n_sources, 1),
            compute_mean(cross_offset, n_cross_columns),
            compute_mean(curvature_offset, n_curvature_columns),
            Eigen::Map<const Matrix>(sums.data() + counts_offset, n_histograms, kHistogramBins),
            -tops.tail(tops.size() / 2),
            tops.head(tops.size() / 2)};
  }

  Index n_sources;
  Index n_cross_columns;
  Index n_curvature_columns;
  Index n_histograms;
  Index cross_offset = 3 * n_sources;
  Index curvature_offset = cross_offset + n_sources * n_cross_columns;
  Index counts_offset = curvature_offset + n_sources * n_curvature_columns;
  Index size = counts_offset + n_histograms * kHistogramBins;
};

template <class T>
GpuTable<T> get_chunk(GpuTable<T> samples, Index first, Index max_samples) {
  return {samples.data + first * samples.n_dimensions, samples.n_dimensions,
          std::min(max_samples, samples.n_samples - first)};
}

}  // namespace

Index GpuPass::compute_chunk_size(Index n_rows) const {
  // A chunk's samples are the columns of one cuBLAS product. A launch has at most 65,535 blocks
  // along y, and this keeps a kernel within that even if each block takes only eight columns.
  constexpr Index kMaxTiles = 1000;
  // Each tile has n_rows^2 partial sums, which take more memory than its samples if n_rows > kTile.
  return kTile *
         std::clamp<Index>(chunk_values_ / (n_rows * std::max(n_rows, kTile)), 1, kMaxTiles);
}

const Formula* GpuPass::upload_formulas(const PassRequest& request) {
  const std::vector<Nonlinearity>& nonlinearities = request.nonlinearities;
  std::vector<PiecewiseCubic> tables;
  for (const Nonlinearity& nonlinearity : nonlinearities) {
    if (nonlinearity.kind == Nonlinearity::Kind::custom) {
      throw OptionError(
          "device is cuda, but a custom function runs only on the CPU; choose a built-in contrast "
          "or density");
    }
    if (nonlinearity.pieces) tables.push_back(*nonlinearity.pieces);
  }
  const PiecewiseCubic* table = pieces_.upload_values(tables.data(), std::ssize(tables));
  std::vector<Formula> formulas;
  formulas.reserve(request.unmixing.rows());
  for (const Nonlinearity& nonlinearity : nonlinearities) {
    formulas.push_back(
        {nonlinearity.kind, nonlinearity.a, nonlinearity.pieces ? table++ : nullptr});
  }
  if (formulas.size() == 1) formulas.resize(request.unmixing.rows(), Formula(formulas[0]));
  return formulas_.upload_values(formulas.data(), std::ssize(formulas));
}

template <class T>
void GpuPass::add_products(GpuTable<T> a, GpuTable<T> b, double* sums) {
  const Index size = a.n_dimensions * b.n_dimensions;
  const Index n_tiles = divide_up(a.n_samples, kTile);
  T* tiles = tiles_.reserve_values<T>(n_tiles * size);
  // Column-major b a^T is row-major a b^T.
  gpu_.multiply_matrices(Product<T>{b.data, false, a.data, true, tiles, b.n_dimensions,
                                    a.n_dimensions, kTile, n_tiles});
  gpu_.launch_kernel(AddTiles<T>{count_threads(size, n_tiles), size, n_tiles, tiles, sums});
}

template <class T>
Matrix GpuPass::compute_covariance(GpuTable<T> samples) {
  const Index size = samples.n_dimensions;
  auto* sums = sums_.allocate_zeros<double>(size * size);
  for (Index first = 0, step = compute_chunk_size(size); first < samples.n_samples; first += step) {
    add_products(get_chunk(samples, first, step), get_chunk(samples, first, step), sums);
  }
  const std::vector<double> total = sums_.download_values<double>(size * size);
  const Eigen::Map<const Matrix> table(total.data(), size, size);
  return (table + table.transpose()) / static_cast<double>(2 * samples.n_samples);
}

template <class U, class T>
PassStatistics GpuPass::compute_statistics(const PassRequest& request, GpuTable<T> samples) {
  const SumsLayout layout(request);
  const Index n_sources = layout.n_sources;
  const Index n_dimensions = samples.n_dimensions;
  const Index n_keys = request.with_extrema ? 2 * n_sources : 0;
  const Index step = std::min(compute_chunk_size(std::max(n_sources, n_dimensions)),
                              round_up(samples.n_samples, kTile));
  const Eigen::VectorX<U> rows = request.unmixing.reshaped<Eigen::RowMajor>().template cast<U>();
  const U* unmixing = unmixing_.upload_values(rows.data(), rows.size());
  U* sources = sources_.reserve_values<U>(step * n_sources);
  auto* sums = sums_.allocate_zeros<double>(layout.size);
  const Formula* formulas = upload_formulas(request);
  const bool has_cross = formulas != nullptr && layout.n_cross_columns > 0;
  const Index n_weights = formulas != nullptr ? step * layout.n_curvature_columns : 0;
  Score<U> score{.n_threads = count_threads(n_sources, step),
                 .n_sources = n_sources,
                 .n_samples = 0,
                 .n_padded = 0,
                 .sources = sources,
                 .formulas = formulas,
                 .warps = warps_.upload_values(request.warps.data(), layout.n_histograms),
                 .weighs_by_slope = request.curvature == PassRequest::Curvature::slope,
                 .scores = scores_.reserve_values<U>(has_cross ? step * n_sources : 0),
                 .weights = weights_.reserve_values<U>(n_weights),
                 .squares = squares_.reserve_values<U>(n_weights),
                 .means = sums,
                 .counts = sums + layout.counts_offset,
                 .extrema = extrema_.allocate_zeros<unsigned long long>(n_keys)};

  for (Index first = 0; first < samples.n_samples; first += step) {
    const GpuTable<T> stored = get_chunk(samples, first, step);
    score.n_samples = stored.n_samples;
    score.n_padded = round_up(stored.n_samples, kTile);
    GpuTable<U> chunk{nullptr, n_dimensions, stored.n_samples};
    if constexpr (std::is_same_v<T, U>) {
      chunk.data = stored.data;
    } else {
      U* widened = widened_.reserve_values<U>(step * n_dimensions);
      gpu_.launch_kernel(
          Gather<T, U>{score.n_padded * n_dimensions, n_dimensions, stored.data, nullptr, widened});
      chunk.data = widened;
    }
    gpu_.multiply_matrices(Product<U>{unmixing, true, chunk.data, false, sources, n_sources,
                                      score.n_padded, n_dimensions, 1});
    gpu_.launch_kernel(score);
    const auto make_table = [&](const U* data) {
      return GpuTable<U>{data, n_sources, chunk.n_samples};
    };
    if (has_cross) {
      add_products(make_table(score.scores),
                   request.cross == PassRequest::Cross::samples ? chunk : make_table(sources),
                   sums + layout.cross_offset);
    }
    if (n_weights > 0) {
      add_products(make_table(score.weights), make_table(score.squares),
                   sums + layout.curvature_offset);
    }
  }
  return layout.to_statistics(sums_.download_values<double>(layout.size),
                              extrema_.download_values<unsigned long long>(n_keys),
                              samples.n_samples);
}

template PassStatistics GpuPass::compute_statistics<float>(const PassRequest&, GpuTable<float>);
template PassStatistics GpuPass::compute_statistics<double>(const PassRequest&, GpuTable<float>);
template PassStatistics GpuPass::compute_statistics<double>(const PassRequest&, GpuTable<double>);
template Matrix GpuPass::compute_covariance(GpuTable<float>);
template Matrix GpuPass::compute_covariance(GpuTable<double>);

}  // namespace unmix::cuda
