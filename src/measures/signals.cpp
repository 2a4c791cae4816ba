#include "measures/signals.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "core/random.h"
#include "kernels/products.h"
#include "kernels/rowwise.h"
#include "linalg/large_matrix.h"
#include "measures/standardised.h"
#include "models/linear_recordings.h"
#include "recording/errors.h"
#include "recording/tiles.h"
#include "unmix/measures.h"

namespace unmix {
namespace {

void require_finite_block(const Recording& recording, Index first, Rows<const double> block) {
  double sum = 0;
  for (Index channel = 0; channel < block.n_rows; ++channel) {
    sum += Vector::Map(block.row(channel), block.n_columns).sum();
  }
  if (std::isfinite(sum)) return;
  for (Index sample = 0; sample < block.n_columns; ++sample) {
    for (Index channel = 0; channel < block.n_rows; ++channel) {
      const double value = block.row(channel)[sample];
      if (std::isfinite(value)) continue;
      throw make_input_error(recording,
                             std::format("{}, {} is {}, but the measures need finite values",
                                         recording.describe_location(first + sample),
                                         recording.describe_channel(channel), value));
    }
  }
}

Matrix load_all_samples(const Recording& recording, ThreadPool& thread_pool) {
  Matrix signals = allocate_large_matrix(recording.n_channels(), recording.n_samples());
  parallel_for_samples(recording, thread_pool, [&](Range range) {
    const Rows<double> block = view_rows(signals).slice_columns(range.begin, range.size());
    recording.read(range.begin, block);
    require_finite_block(recording, range.begin, block);
  });
  return signals;
}

Matrix load_stratified_sample(const Recording& recording, Index n_selected,
                              ThreadPool& thread_pool) {
  const Index n_samples = recording.n_samples();
  const Index read_block_size = 4 * BlockPartition::compute_read_tile_size(recording.n_channels());
  const Index selected_per_block = std::max<Index>(1, read_block_size * n_selected / n_samples);
  Matrix signals = allocate_large_matrix(recording.n_channels(), n_selected);
  std::vector<Matrix> blocks(thread_pool.size());
  thread_pool.run_tasks(divide_up(n_selected, selected_per_block), [&](Index task, int worker) {
    const Range output_range{task * selected_per_block,
                             std::min((task + 1) * selected_per_block, n_selected)};
    Eigen::ArrayX<Index> chosen(output_range.size());
    for (Index i = 0; i < output_range.size(); ++i) {
      chosen[i] = get_stratified_index(output_range.begin + i, n_selected, n_samples);
    }
    const Index first = chosen[0];
    chosen -= first;
    Matrix& block = blocks[worker];
    block.resize(signals.rows(), chosen[output_range.size() - 1] + 1);
    recording.read(first, view_rows(block));
    require_finite_block(recording, first, view_rows(block));
    signals.middleCols(output_range.begin, output_range.size()) =
        block(Eigen::indexing::all, chosen);
  });
  return signals;
}

}  // namespace

RecordingPtr as_recording(const Matrix& signals) {
  return array_recording(signals.data(),
                         ArrayLayout::planar(ValueType::float64, signals.cols(), signals.rows()));
}

Index get_stratified_index(Index index, Index n_selected, Index n_samples) {
  const auto get_segment_start = [&](Index segment) {
    return segment * (n_samples / n_selected) + segment * (n_samples % n_selected) / n_selected;
  };
  const Index start = get_segment_start(index);
  return start + Random(index).draw_index(get_segment_start(index + 1) - start);
}

Matrix load_signals(const Recording& recording, ThreadPool& thread_pool) {
  const Index n_channels = recording.n_channels();
  const Index n_samples = recording.n_samples();
  if (n_channels == 0 || n_samples < kMinMeasuredSamples) {
    throw make_input_error(
        recording, std::format("the measures need a channel and {} samples, but got {} and {}",
                               kMinMeasuredSamples, n_channels, n_samples));
  }
  const Index n_selected = std::max(kMaxMeasuredValues / n_channels, kMinMeasuredSamples);
  return n_selected < n_samples ? load_stratified_sample(recording, n_selected, thread_pool)
                                : load_all_samples(recording, thread_pool);
}

bool is_constant(std::span<const double> values) {
  return std::ranges::adjacent_find(values, std::not_equal_to{}) == values.end();
}

void require_variation(const Matrix& signals, const Recording& recording) {
  for (Index channel = 0; channel < signals.rows(); ++channel) {
    if (!is_constant(get_signal(signals, channel))) continue;
    throw make_input_error(recording,
                           std::format("{} is constant, so its distribution measures are undefined",
                                       recording.describe_channel(channel)));
  }
}

void for_each_signal(const Matrix& signals, ThreadPool& thread_pool,
                     const std::function<void(Index)>& visit) {
  constexpr Index kWorkPerValue = 1000;  // About that of sorting it.
  thread_pool.parallel_for(signals.rows(), kWorkPerValue * signals.size(),
                           [&](Index row, int) { visit(row); });
}

Matrix compute_scatter_matrix(const Matrix& signals, ThreadPool& thread_pool) {
  const Index size = signals.rows();
  const BlockPartition blocks(signals.cols(), size * size + kCopyCost * size,
                              BlockPartition::compute_read_tile_size(size));
  const auto add_block = [&](Index block, double* sums, Scratch& scratch) {
    const Rows<double> buffer = scratch.allocate_tile<double>(size, blocks.get_tile_size());
    const Vector zeros = Vector::Zero(size);
    blocks.for_each_tile(block, [&](Range range) {
      const Rows<double> tile = buffer.slice_columns(0, range.size());
      for (Index row = 0; row < size; ++row) {
        std::copy_n(&signals(row, range.begin), range.size(), tile.row(row));
      }
      kernels::centre_tile(tile, zeros.data());  // It clears the padding.
      kernels::add_row_products(to_panels(tile), to_panels(tile), {sums, size, size, size},
                                kernels::MatrixStructure::lower_triangular);
    });
  };
  const std::vector<double> sums =
      sum_blocks(thread_pool, blocks.get_block_count(), size * size, add_block);
  return Matrix::Map(sums.data(), size, size).selfadjointView<Eigen::Lower>();
}

void multiply_signals(const Matrix& weights, Matrix& signals, ThreadPool& thread_pool) {
  // Each tile is read before its result is written, so the product can be computed in place.
  const RecordingPtr result = make_affine_recording(
      {.channels = std::vector<Channel>(weights.rows()), .n_samples = signals.cols()},
      as_recording(signals), Vector::Zero(weights.cols()), weights, Vector::Zero(weights.rows()));
  const Rows<double> out = view_rows(signals).rows(0, weights.rows());
  parallel_for_samples(*result, thread_pool, [&](Range range) {
    result->read(range.begin, out.slice_columns(range.begin, range.size()));
  });
  signals.conservativeResize(weights.rows(), Eigen::NoChange);
}

}  // namespace unmix
