#include "preprocessing/gather_rows.h"

#include <algorithm>

namespace unmix {

Matrix gather_rows(const Backend& backend, std::span<const Index> indices) {
  std::vector<Index> sorted(indices.begin(), indices.end());
  std::ranges::sort(sorted);
  sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
  std::vector<Range> ranges;
  for (const Index index : sorted) ranges.push_back({index, index + 1});
  const auto selected = backend.select_rows(merge_ranges(std::move(ranges)));
  Matrix values(backend.n_channels(), selected->n_samples());
  selected->read(0, view_rows(values));
  std::vector<Index> columns;
  for (const Index index : indices) {
    columns.push_back(std::ranges::lower_bound(sorted, index) - sorted.begin());
  }
  return values(Eigen::indexing::all, columns);
}

}  // namespace unmix
