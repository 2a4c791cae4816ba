#include "recording/segments.h"

#include <cmath>

#include "recording/read_block.h"
#include "recording/wrappers.h"

namespace unmix {
namespace {

/// The same threshold as in screening: a shorter run of zeros may be signal.
constexpr Index kMinZeroGapLength = 8;

struct InvalidRows {
  std::vector<Range> gaps;
  std::vector<Range> missing;
};

InvalidRows find_invalid_rows(const Recording& recording, const std::vector<double>& zeros,
                              ThreadPool& thread_pool) {
  const Chunks blocks(recording);
  std::vector<InvalidRows> found(blocks.size());
  thread_pool.run_tasks(blocks.size(), [&](Index index, int) {
    const Range samples = blocks[index];
    const ReadBlock block(recording, samples);
    std::vector<double> sums(samples.size());
    for (Index channel = 0; channel < recording.n_channels(); ++channel) {
      for (Index offset = 0; offset < samples.size(); ++offset) {
        sums[offset] += std::abs(block.at(channel, offset) - zeros[channel]);
      }
    }
    for (Index offset = 0; offset < samples.size(); ++offset) {
      const Range row{samples.begin + offset, samples.begin + offset + 1};
      if (sums[offset] == 0) append_range(found[index].gaps, row);
      if (!std::isfinite(sums[offset])) append_range(found[index].missing, row);
    }
  });
  InvalidRows all;
  for (const InvalidRows& part : found) {
    for (const Range run : part.gaps) append_range(all.gaps, run);
    for (const Range run : part.missing) append_range(all.missing, run);
  }
  Index n_zeros = 0;
  for (const Range run : all.gaps) n_zeros += run.size();
  // If over 10% of the rows are zero, they are treated as silence in the signal, not as gaps.
  if (10 * n_zeros > recording.n_samples()) all.gaps.clear();
  std::erase_if(all.gaps, [](Range run) { return run.size() < kMinZeroGapLength; });
  return all;
}

}  // namespace

std::vector<Range> find_gaps(const Recording& recording, const std::vector<double>& zeros,
                             ThreadPool& thread_pool) {
  return find_invalid_rows(recording, zeros, thread_pool).gaps;
}

std::vector<FilterSegment> find_segments(const Recording& recording,
                                         const std::vector<Range>& segment_boundaries,
                                         ThreadPool& thread_pool) {
  const Index n_samples = recording.n_samples();
  auto [gaps, missing] =
      find_invalid_rows(recording, std::vector<double>(recording.n_channels()), thread_pool);
  gaps.insert(gaps.end(), missing.begin(), missing.end());
  gaps.insert(gaps.end(), segment_boundaries.begin(), segment_boundaries.end());

  std::vector<Index> split_points = recording.info().breaks;
  for (const Range gap : gaps) split_points.insert(split_points.end(), {gap.begin, gap.end});
  split_points.push_back(n_samples);
  std::ranges::sort(split_points);
  std::vector<FilterSegment> segments;
  Index begin = 0;
  for (const Index end : split_points) {
    if (end <= begin || end > n_samples) continue;
    const auto next = std::ranges::upper_bound(missing, begin, {}, &Range::end);
    segments.push_back({{begin, end}, next != missing.end() && next->begin <= begin});
    begin = end;
  }
  return segments;
}

}  // namespace unmix
