#include "backends/cluster/placement.h"

#include <algorithm>

namespace unmix::cluster {
namespace {

/// Calls `visit(Range)` with each intersection of `ranges` and [`begin`, `begin + size`), shifted
/// so that `begin` maps to `new_begin`.
template <class Visitor>
void for_each_overlap(const std::vector<Range>& ranges, Index begin, Index size, Index new_begin,
                      const Visitor& visit) {
  for (auto range = std::ranges::upper_bound(ranges, begin, {}, &Range::end);
       range != ranges.end() && range->begin < begin + size; ++range) {
    visit(Range{new_begin + std::max<Index>(range->begin - begin, 0),
                new_begin + std::min(range->end - begin, size)});
  }
}

}  // namespace

void Placement::append_range(Index node, Range original) {
  if (original.size() == 0) return;
  segments_.push_back({node, original.size(), size_, sizes_[node], original.begin});
  sizes_[node] += original.size();
  size_ += original.size();
}

Placement Placement::select_ranges(const std::vector<Range>& ranges) const {
  Placement selected(n_nodes());
  for (const Segment& segment : segments_) {
    for_each_overlap(ranges, segment.first, segment.size, segment.original,
                     [&](Range original) { selected.append_range(segment.node, original); });
  }
  return selected;
}

std::vector<std::vector<Range>> Placement::get_original_ranges() const {
  std::vector<std::vector<Range>> rows(n_nodes());
  for (const Segment& segment : segments_) {
    rows[segment.node].push_back({segment.original, segment.original + segment.size});
  }
  return rows;
}

std::vector<Range> Placement::to_global_ranges(
    const std::vector<std::vector<Range>>& locals) const {
  std::vector<Range> joined;
  for (const Segment& segment : segments_) {
    for_each_overlap(locals[segment.node], segment.local, segment.size, segment.first,
                     [&](Range range) { joined.push_back(range); });
  }
  return joined;
}

Placement::Split Placement::split_by_node(const std::vector<Index>& samples) const {
  Split split{std::vector<std::vector<Index>>(n_nodes()), {}};
  for (const Index sample : samples) {
    const Segment& segment =
        *(std::ranges::upper_bound(segments_, sample, {}, &Segment::first) - 1);
    split.locals[segment.node].push_back(segment.local + sample - segment.first);
    split.nodes.push_back(segment.node);
  }
  return split;
}

}  // namespace unmix::cluster
