#include "causal/relation.h"

#include <algorithm>

namespace unmix::causal {

Variables Relation::find_reachable(Index start, Index source_stride, Index target_stride) const {
  Variables reached{start};
  std::vector<bool> seen(size_);
  seen[start] = true;
  for (Index next = 0; next < std::ssize(reached); ++next) {
    const std::uint8_t* adjacency_row = &adjacency_[reached[next] * source_stride];
    for (Index other = 0; other < size_; ++other) {
      if (adjacency_row[other * target_stride] == 0 || seen[other]) continue;
      seen[other] = true;
      reached.push_back(other);
    }
  }
  return reached;
}

bool Relation::has_path(Index from, Index to) const {
  return std::ranges::count(find_descendants(from), to) > 0;
}

std::optional<Variables> Relation::sort_topologically(Variables preferred) const {
  std::vector<Index> n_waiting(size_);
  for (Index from = 0; from < size_; ++from) {
    for (Index to = 0; to < size_; ++to) n_waiting[to] += adjacency_[from * size_ + to];
  }
  for (auto position = preferred.begin(); position != preferred.end(); ++position) {
    const auto ready =
        std::find_if(position, preferred.end(), [&](Index other) { return n_waiting[other] == 0; });
    if (ready == preferred.end()) return std::nullopt;
    std::rotate(position, ready, ready + 1);
    for (Index to = 0; to < size_; ++to) n_waiting[to] -= adjacency_[*position * size_ + to];
  }
  return preferred;
}

}  // namespace unmix::causal
