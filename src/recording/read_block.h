// Reading a recording a block at a time.
#pragma once

#include <algorithm>
#include <memory>

#include "core/buffer.h"
#include "unmix/recording.h"

namespace unmix {

/// The number of samples per read for which `n_channels` channels fit in the cache.
inline Index compute_block_length(Index n_channels) {
  const Index length = (Index{1} << 16) / std::max<Index>(n_channels, 1);
  // Kernels process complete panels, so round up to one unless that needs over 8 times the memory.
  return 8 * length >= kPanel ? round_up(length, kPanel) : std::max<Index>(length, 8);
}

/// `from` and `to` must have the same shape.
inline void copy_rows(Rows<const double> from, Rows<double> to) {
  for (Index row = 0; row < to.n_rows; ++row) std::copy_n(from.row(row), to.n_columns, to.row(row));
}

/// A sample range of a recording, read into memory, one channel per row.
class ReadBlock {
 public:
  ReadBlock(const Recording& recording, Range samples) {
    // A stride of an odd number of cache lines avoids cache set conflicts between rows.
    const Index stride = samples.size() < kPanel ? samples.size() : round_up(samples.size(), 8) | 8;
    memory_ = std::make_unique_for_overwrite<double[]>(recording.n_channels() * stride);
    rows_ = {memory_.get(), recording.n_channels(), samples.size(), stride};
    if (samples.size() > 0) recording.read(samples.begin, rows_);
  }

  [[nodiscard]] Rows<double> rows() const { return rows_; }
  [[nodiscard]] double at(Index channel, Index sample) const { return rows_.row(channel)[sample]; }

 private:
  std::unique_ptr<double[]> memory_;
  Rows<double> rows_;
};

/// Partitions `n_samples` into blocks of `length` samples. The last block may be shorter.
struct Chunks {
  Index n_samples;
  Index length;

  Chunks(Index sample_count, Index chunk_length) : n_samples(sample_count), length(chunk_length) {}
  explicit Chunks(const Recording& recording)
      : Chunks(recording.n_samples(), compute_block_length(recording.n_channels())) {}

  [[nodiscard]] Index size() const { return divide_up(n_samples, length); }
  Range operator[](Index block) const {
    return {block * length, std::min(n_samples, (block + 1) * length)};
  }
};

}  // namespace unmix
