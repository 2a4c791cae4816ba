#include "pipeline/channel_moments.h"

#include <cmath>

#include "core/blocks.h"
#include "recording/read_block.h"
#include "recording/sample_subset.h"

namespace unmix {
namespace {

/// Adds to `sums` each channel's sum, sum of squares and sum of products with the last channel,
/// then the sample count. `offsets` is subtracted from the values first.
void add_finite_rows(const ReadBlock& block, const std::vector<double>& offsets, double* sums) {
  const Index n_channels = block.rows().n_rows;
  for (Index column = 0; column < block.rows().n_columns; ++column) {
    bool is_finite = true;
    for (Index channel = 0; channel < n_channels; ++channel) {
      is_finite &= std::isfinite(block.at(channel, column));
    }
    if (!is_finite) continue;
    const double last_channel_value = block.at(n_channels - 1, column) - offsets.back();
    for (Index channel = 0; channel < n_channels; ++channel) {
      const double value = block.at(channel, column) - offsets[channel];
      sums[3 * channel] += value;
      sums[3 * channel + 1] += value * value;
      sums[3 * channel + 2] += value * last_channel_value;
    }
    sums[3 * n_channels] += 1;
  }
}

}  // namespace

std::vector<ChannelMoments> compute_channel_moments(const Recording& recording,
                                                    const std::vector<Range>& leave_out,
                                                    const Execution& execution) {
  const Index n_channels = recording.n_channels();
  const Index last = n_channels - 1;
  const SampleSubset subset(recording, complement_ranges(leave_out, recording.n_samples()));
  // Shifting by a value of the data preserves the precision of the sums under a large offset.
  std::vector<double> origins(n_channels);
  if (subset.n_samples() > 0) subset.read(0, {origins.data(), n_channels, 1, 1});
  for (double& offset : origins) offset = std::isfinite(offset) ? offset : 0;

  ThreadPool thread_pool(execution);
  const BlockPartition blocks(subset.n_samples(), 100 * n_channels,
                              BlockPartition::compute_read_tile_size(n_channels));
  const auto add_block = [&](Index block, double* sums, Scratch&) {
    blocks.for_each_tile(
        block, [&](Range samples) { add_finite_rows(ReadBlock(subset, samples), origins, sums); });
  };
  std::vector<double> means =
      sum_blocks(thread_pool, blocks.get_block_count(), 3 * n_channels + 1, add_block);
  const double count = std::max(1.0, means.back());
  for (double& mean : means) mean /= count;

  std::vector<ChannelMoments> moments(n_channels);
  for (Index channel = last; channel >= 0; --channel) {
    const double mean = means[3 * channel];
    moments[channel].variance = std::max(0.0, means[3 * channel + 1] - mean * mean);
    const double scale = std::sqrt(moments[channel].variance * moments[last].variance);
    if (scale > 0)
      moments[channel].correlation = (means[3 * channel + 2] - mean * means[3 * last]) / scale;
  }
  return moments;
}

}  // namespace unmix
