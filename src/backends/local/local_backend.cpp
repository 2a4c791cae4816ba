#include "backends/local/local_backend.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "core/blocks.h"
#include "kernels/rowwise.h"
#include "linalg/kernel_adapters.h"
#include "linalg/linalg.h"
#include "recording/errors.h"

namespace unmix {
namespace {

/// The missing and all-zero rows of one block.
struct BlockAnomalies {
  std::vector<Range> missing;
  std::vector<Range> zero_runs;
  Index n_zero_rows = 0;

  void find_zero_rows(Rows<const double> tile, Index first, Index min_run_length) {
    if (Eigen::Map<const Eigen::ArrayXd>(tile.data, tile.n_columns).abs().minCoeff() > 0) return;
    for (Index t = 0; t < tile.n_columns; ++t) {
      Index channel = 0;
      while (channel < tile.n_rows && tile.row(channel)[t] == 0) ++channel;
      if (channel < tile.n_rows) continue;
      // Only a block's first and last runs can grow when blocks are joined.
      if (zero_runs.size() > 1 && zero_runs.back().end != first + t &&
          zero_runs.back().size() < min_run_length) {
        zero_runs.pop_back();
      }
      append_sample(zero_runs, first + t);
      ++n_zero_rows;
    }
  }

  /// Reads the tile again, since centring can overflow a finite value.
  void find_missing_rows(const Recording& recording, Rows<double> tile, Index first,
                         bool skips_missing) {
    recording.read(first, tile);
    for (Index t = 0; t < tile.n_columns; ++t) {
      Index channel = 0;
      while (channel < tile.n_rows && std::isfinite(tile.row(channel)[t])) ++channel;
      if (channel == tile.n_rows) continue;
      if (!skips_missing) throw_missing_value_error(recording, first + t);
      append_sample(missing, first + t);
    }
  }
};

void add_squares(Rows<const double> tile, bool with_covariance, double* sums) {
  if (with_covariance) {
    kernels::add_row_products(to_panels(tile), to_panels(tile),
                              {sums, tile.n_rows, tile.n_rows, tile.n_rows},
                              kernels::MatrixStructure::lower_triangular);
    return;
  }
  for (Index row = 0; row < tile.n_rows; ++row) {
    sums[row] += Eigen::Map<const Vector>(tile.row(row), tile.n_columns).squaredNorm();
  }
}

}  // namespace

void throw_missing_value_error(const Recording& recording, Index sample) {
  Matrix row(recording.n_channels(), 1);
  recording.read(sample, view_rows(row));
  Index channel = 0;
  while (channel + 1 < row.size() && std::isfinite(row(channel))) ++channel;
  throw make_input_error(
      recording,
      std::format("{}, {}: the value is {}. Set skip_missing (--skip-missing) to exclude such rows "
                  "from the fit",
                  recording.describe_location(sample), recording.describe_channel(channel),
                  std::isnan(row(channel)) ? "missing (NaN)" : "infinity"));
}

void append_sample(std::vector<Range>& ranges, Index sample) {
  if (ranges.empty() || ranges.back().end != sample) ranges.push_back({sample, sample});
  ++ranges.back().end;
}

std::unique_ptr<Backend> LocalBackend::select_rows(std::vector<Range> ranges) const {
  return std::make_unique<LocalBackend>(*this, std::move(ranges));
}

MomentSums LocalBackend::accumulate_moments(const MomentRequest& request,
                                            ThreadPool& thread_pool) const {
  const Index size = n_channels();
  const std::vector<Index>& sample_indices = request.sample_indices;
  MomentSums result{.sample = Matrix(size, sample_indices.size())};
  const Index n_squares = request.with_covariance ? size * size : size;
  const BlockPartition blocks(n_samples(), 64 * size + n_squares,
                              BlockPartition::compute_read_tile_size(size));
  std::vector<BlockAnomalies> anomalies(blocks.get_block_count());

  const auto add_block = [&](Index block, double* sums, Scratch& scratch) {
    const Rows<double> buffer = scratch.allocate_tile<double>(size, blocks.get_tile_size());
    blocks.for_each_tile(block, [&](Range range) {
      const Rows<double> tile = buffer.slice_columns(0, range.size());
      read(range.begin, tile);
      const Index first =
          std::ranges::lower_bound(sample_indices, range.begin) - sample_indices.begin();
      const Index end =
          std::ranges::lower_bound(sample_indices, range.end) - sample_indices.begin();
      for (Index channel = 0; channel < size; ++channel) {
        for (Index k = first; k < end; ++k)
          result.sample(channel, k) = tile.row(channel)[sample_indices[k] - range.begin];
      }
      if (request.min_zero_run_length > 0)
        anomalies[block].find_zero_rows(tile, range.begin, request.min_zero_run_length);
      kernels::centre_tile(tile, request.shift.data(), sums);
      if (Eigen::Map<const Vector>(sums, size).allFinite())
        return add_squares(tile, request.with_covariance, sums + size);
      anomalies[block].find_missing_rows(*this, tile, range.begin, request.skips_missing);
    });
  };
  result.sums = sum_blocks(thread_pool, blocks.get_block_count(), size + n_squares, add_block);
  for (const BlockAnomalies& block_anomalies : anomalies) {
    result.missing.insert(result.missing.end(), block_anomalies.missing.begin(),
                          block_anomalies.missing.end());
    result.zero_runs.insert(result.zero_runs.end(), block_anomalies.zero_runs.begin(),
                            block_anomalies.zero_runs.end());
    result.n_zero_rows += block_anomalies.n_zero_rows;
  }
  return result;
}

Matrix LocalBackend::multiply_by_covariance(const Vector& mean, const Matrix& rows,
                                            ThreadPool& thread_pool) const {
  const Index size = n_channels();
  const BlockPartition blocks(n_samples(), 4 * rows.size(),
                              BlockPartition::compute_read_tile_size(size));
  const auto add_block = [&](Index block, double* sums, Scratch& scratch) {
    const Rows<double> buffer = scratch.allocate_tile<double>(size, blocks.get_tile_size());
    const Rows<double> projected =
        scratch.allocate_tile<double>(rows.rows(), blocks.get_tile_size());
    blocks.for_each_tile(block, [&](Range range) {
      const Rows<double> tile = buffer.slice_columns(0, range.size());
      const Panels<double> projection = to_panels(projected.slice_columns(0, range.size()));
      read(range.begin, tile);
      kernels::centre_tile(tile, mean.data());
      kernels::multiply_matrices(view_rows(rows), to_panels(tile), projection);
      kernels::add_row_products(projection, to_panels(tile), {sums, rows.rows(), size, size});
    });
  };
  const std::vector<double> sums =
      sum_blocks(thread_pool, blocks.get_block_count(), rows.size(), add_block);
  return Eigen::Map<const Matrix>(sums.data(), rows.rows(), size) /
         static_cast<double>(n_samples());
}

Eigen::VectorXf LocalBackend::compute_distances(const DistanceMetric& metric,
                                                ThreadPool& thread_pool) const {
  const Index size = n_channels();
  Eigen::VectorXf distances(n_samples());
  const BlockPartition blocks(n_samples(), size * (128 + size),
                              BlockPartition::compute_read_tile_size(size));
  thread_pool.run_tasks(blocks.get_block_count(), [&](Index block, int) {
    blocks.for_each_tile(block, [&](Range range) {
      Matrix rows(size, range.size());
      read(range.begin, view_rows(rows));
      for (Index row = 0; row < size; ++row) {
        rows.row(row) = (rows.row(row).array() - metric.centre[row]) * metric.scales[row];
      }
      if (metric.whitening.size() > 0) rows = compute_product(metric.whitening, rows);
      Vector squares = Vector::Zero(range.size());
      for (const auto row : rows.rowwise()) squares += row.transpose().cwiseAbs2();
      distances.segment(range.begin, range.size()) =
          squares.cwiseSqrt().cwiseMin(kMaxDistance).cast<float>();
    });
  });
  return distances;
}

StoredSamples LocalBackend::store_whitened(const Vector& mean, const Matrix& weights,
                                           const Preparation& preparation,
                                           ThreadPool& thread_pool) const {
  return store_samples(*this, mean, weights, preparation, thread_pool);
}

}  // namespace unmix
