#include "recording/sample_subset.h"

#include <algorithm>
#include <cstring>

namespace unmix {
namespace {

// Reading through a gap shorter than this is faster than a second read call.
constexpr Index kGapThreshold = 64;

/// The subset has the source's breaks, and one wherever two of `ranges` meet.
RecordingInfo make_subset_info(const Recording& source, const std::vector<Range>& ranges) {
  RecordingInfo info{.source_name = source.info().source_name,
                     .channels = source.info().channels,
                     .sampling_rate = source.info().sampling_rate};
  const std::vector<Index>& breaks = source.info().breaks;
  for (const Range range : ranges) {
    if (info.n_samples > 0) info.breaks.push_back(info.n_samples);
    for (auto next = std::ranges::upper_bound(breaks, range.begin);
         next != breaks.end() && *next < range.end; ++next) {
      info.breaks.push_back(info.n_samples + *next - range.begin);
    }
    info.n_samples += range.size();
  }
  return info;
}

}  // namespace

std::vector<Range> merge_ranges(std::vector<Range> ranges) {
  std::ranges::sort(ranges, {}, &Range::begin);
  std::vector<Range> result;
  for (const Range& range : ranges) {
    if (range.size() <= 0) continue;
    if (result.empty() || range.begin > result.back().end) result.push_back(range);
    result.back().end = std::max(result.back().end, range.end);
  }
  return result;
}

std::vector<Range> complement_ranges(std::vector<Range> ranges, Index n_samples) {
  std::vector<Range> result;
  Index next = 0;
  for (const Range& range : merge_ranges(std::move(ranges))) {
    result.push_back({next, std::min(range.begin, n_samples)});
    next = range.end;
  }
  result.push_back({next, n_samples});
  return merge_ranges(std::move(result));
}

Index sum_range_sizes(const std::vector<Range>& ranges) {
  Index total = 0;
  for (const Range& range : ranges) total += range.size();
  return total;
}

SampleSubset::SampleSubset(const Recording& source, std::vector<Range> included_ranges)
    : Recording(make_subset_info(source, included_ranges)),
      source_(source),
      included_ranges_(std::move(included_ranges)) {
  Index start = 0;
  for (const Range& range : included_ranges_) {
    starts_.push_back(start);
    start += range.size();
  }
}

std::size_t SampleSubset::find_range_index(Index sample) const {
  return std::ranges::upper_bound(starts_, sample) - starts_.begin() - 1;
}

Index SampleSubset::map_to_source(Index sample) const {
  const std::size_t range = find_range_index(sample);
  return included_ranges_[range].begin + sample - starts_[range];
}

std::vector<Range> SampleSubset::map_to_source(const std::vector<Range>& ranges) const {
  std::vector<Range> result;
  for (const Range& range : ranges) {
    for (Index sample = range.begin; sample < range.end; sample += result.back().size()) {
      const Index begin = map_to_source(sample);
      result.push_back({begin, std::min(begin + range.end - sample,
                                        included_ranges_[find_range_index(sample)].end)});
    }
  }
  return result;
}

void SampleSubset::read(Index first, Rows<double> out) const {
  for (Index offset = 0; offset < out.n_columns;) {
    // Read one contiguous span into the remaining output columns, then compact it to remove the
    // gaps.
    const Index base = offset;
    const Index begin = map_to_source(first + offset);
    const Index limit = begin + out.n_columns - offset;
    const std::size_t head = find_range_index(first + offset);
    std::size_t last = head;
    while (last + 1 < included_ranges_.size() &&
           included_ranges_[last + 1].begin <
               std::min(limit, included_ranges_[last].end + kGapThreshold)) {
      ++last;
    }
    const Index end = std::min(included_ranges_[last].end, limit);
    source_.read(begin, out.slice_columns(base, end - begin));
    offset += std::min(included_ranges_[head].end, end) - begin;
    for (std::size_t range = head + 1; range <= last; ++range) {
      const Index count =
          std::min(included_ranges_[range].end, end) - included_ranges_[range].begin;
      for (Index row = 0; row < out.n_rows; ++row) {
        std::memmove(out.row(row) + offset,
                     out.row(row) + base + included_ranges_[range].begin - begin,
                     count * sizeof(double));
      }
      offset += count;
    }
  }
}

}  // namespace unmix
