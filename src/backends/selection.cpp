#include "backends/selection.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "core/buffer.h"
#include "core/random.h"

namespace unmix {
namespace {

Selection draw_half(const Selection& half, Index n_samples) {
  Random random(half.seed);
  Selection listed{Selection::Kind::listed, half.size};
  const Index n_runs = divide_up(n_samples, half.size);
  for (Index run = 0, n_remaining = (n_runs + 1) / 2; run < n_runs; ++run) {
    if (random.draw_index(n_runs - run) >= n_remaining) continue;
    --n_remaining;
    listed.runs.push_back(run);
  }
  return listed;
}

Index count_selected(const Selection& selection, Index n_samples) {
  if (selection.kind == Selection::Kind::stratified) return std::min(selection.size, n_samples);
  if (selection.runs.empty()) return 0;
  const Index last_size = n_samples - selection.runs.back() * selection.size;
  return (std::ssize(selection.runs) - 1) * selection.size + std::min(selection.size, last_size);
}

void map_stratified_indices(std::span<Index> indices, Index count, Index n_samples, Random random) {
  const Index length = n_samples / count;
  const Index remainder = n_samples % count;
  const auto get_stratum_start = [&](Index index) {
    return index * length + index * remainder / count;
  };
  Index next = -1;
  Index end = 0;
  for (Index& index : indices) {
    const Index begin = index == next ? end : get_stratum_start(index);
    next = index + 1;
    end = get_stratum_start(next);
    index = begin + random.skip_draws(index).draw_index(end - begin);
  }
}

void map_run_indices(std::span<Index> indices, Index length, const std::vector<Index>& runs) {
  Range current;
  Index shift = 0;
  for (Index& index : indices) {
    if (index < current.begin || index >= current.end) {
      const Index run_index = index / length;
      current = {run_index * length, (run_index + 1) * length};
      shift = (runs[run_index] - run_index) * length;
    }
    index += shift;
  }
}

}  // namespace

std::vector<Index> Selection::compute_indices(Index n_samples) const {
  const SelectionView view = SelectionView(n_samples).with_selection(*this);
  std::vector<Index> chosen(view.size());
  view.map_indices(0, chosen);
  return chosen;
}

SelectionView::SelectionView(Index n_stored, const std::vector<Selection>& selections)
    : size_(n_stored) {
  for (const Selection& selection : selections) apply_selection(selection);
}

SelectionView SelectionView::with_selection(const Selection& selection) const {
  SelectionView result = *this;
  result.apply_selection(selection);
  return result;
}

void SelectionView::apply_selection(const Selection& selection) {
  const bool is_half = selection.kind == Selection::Kind::half;
  steps_.push_back({is_half ? draw_half(selection, size_) : selection, size_});
  size_ = count_selected(steps_.back().selection, size_);
}

void SelectionView::map_indices(Index first, std::span<Index> stored) const {
  if (stored.empty()) return;
  std::iota(stored.begin(), stored.end(), first);
  for (const auto& [selection, n_input_samples] : std::views::reverse(steps_)) {
    if (selection.kind == Selection::Kind::stratified) {
      map_stratified_indices(stored, count_selected(selection, n_input_samples), n_input_samples,
                             Random(selection.seed));
    } else {
      map_run_indices(stored, selection.size, selection.runs);
    }
  }
}

}  // namespace unmix
