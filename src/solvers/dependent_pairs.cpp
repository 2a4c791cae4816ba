#include "solvers/dependent_pairs.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>

#include "kernels/levels.h"
#include "kernels/sort.h"
#include "solvers/tuning.h"

namespace unmix {
namespace {

using kernels::kLevels;

/// A source quantised into levels of about equal frequency.
struct QuantisedSource {
  /// Bit masks of the values above the lower bound of each level.
  std::vector<kernels::ThresholdMasks> marks;
  std::array<float, kLevels> inverse_counts{};
  int n_nonempty_levels = 0;
};

std::array<double, kLevels> estimate_level_bounds(std::span<const double> values) {
  std::array<float, tuning::kLevelProbeCount> buffer{};
  const std::span<float> probes =
      std::span(buffer).first(std::min(values.size(), tuning::kLevelProbeCount));
  for (std::size_t k = 0; k < probes.size(); ++k) {
    probes[k] = static_cast<float>(values[k * values.size() / probes.size()]);
  }
  kernels::sort_values(probes);
  std::array<double, kLevels> bounds{-std::numeric_limits<double>::infinity()};
  for (std::size_t level = 1; level < kLevels; ++level) {
    // Slightly above `probe`, so that values tied with it get the same level despite rounding.
    const double probe = probes[level * probes.size() / kLevels];
    bounds[level] = probe + std::numeric_limits<float>::epsilon() * std::abs(probe);
  }
  return bounds;
}

QuantisedSource quantise_source(std::span<const double> values) {
  QuantisedSource levels{
      std::vector<kernels::ThresholdMasks>(divide_up(std::ssize(values), kernels::kValuesPerMask))};
  kernels::compute_threshold_masks(values, estimate_level_bounds(values), levels.marks.data());
  const auto n_above = kernels::count_joint_exceedances(levels.marks, levels.marks.data())[0];
  for (int level = 0; level < kLevels; ++level) {
    const auto count = n_above[level] - (level + 1 < kLevels ? n_above[level + 1] : 0);
    if (count == 0) continue;
    levels.inverse_counts[level] = 1 / static_cast<float>(count);
    ++levels.n_nonempty_levels;
  }
  return levels;
}

double compute_pair_dependence(const QuantisedSource& a, const QuantisedSource& b) {
  const double degrees_of_freedom = (a.n_nonempty_levels - 1) * (b.n_nonempty_levels - 1);
  if (degrees_of_freedom == 0) return 0;
  const kernels::ContingencyTable marked =
      kernels::count_joint_exceedances(a.marks, b.marks.data());
  std::array<std::array<float, kLevels + 1>, kLevels + 1> above{};  // Zero past the last level.
  for (int i = 0; i < kLevels; ++i) {
    for (int j = 0; j < kLevels; ++j) above[i][j] = static_cast<int>(marked[i][j]);
  }
  std::array<float, kLevels> column_sums{};
  for (int i = 0; i < kLevels; ++i) {
    for (int j = 0; j < kLevels; ++j) {
      const float cell = above[i][j] - above[i][j + 1] - above[i + 1][j] + above[i + 1][j + 1];
      column_sums[j] += cell * cell * a.inverse_counts[i];
    }
  }
  const float sum =
      std::inner_product(column_sums.begin(), column_sums.end(), b.inverse_counts.begin(), 0.0F);
  return (above[0][0] * (sum - 1) - degrees_of_freedom) / std::sqrt(2 * degrees_of_freedom);
}

}  // namespace

std::vector<DependentPair> find_top_dependent_pairs(const Matrix& sources, Index count,
                                                    ThreadPool& thread_pool) {
  const Index size = sources.rows();
  std::vector<QuantisedSource> levels(size);
  std::vector<DependentPair> pairs(size * (size - 1) / 2);
  thread_pool.parallel_for(size, 256 * sources.size(), [&](Index row, int) {
    levels[row] = quantise_source(std::span(sources.row(row).data(), sources.cols()));
  });
  thread_pool.parallel_for(size, 4 * size * sources.size(), [&](Index task, int) {
    const Index row = size - 1 - task;  // Longest task first.
    for (Index other = 0; other < row; ++other) {
      pairs[row * (row - 1) / 2 + other] = {other, row,
                                            compute_pair_dependence(levels[other], levels[row])};
    }
  });
  count = std::min(count, std::ssize(pairs));
  std::ranges::partial_sort(pairs, pairs.begin() + count, std::greater{},
                            &DependentPair::dependence);
  pairs.resize(count);
  return pairs;
}

void rotate_row_pair(Matrix& rows, Index first, Index second, double angle) {
  const double cosine = std::cos(angle);
  const double sine = std::sin(angle);
  const Matrix original_row = rows.row(first);
  rows.row(first) = cosine * original_row + sine * rows.row(second);
  rows.row(second) = cosine * rows.row(second) - sine * original_row;
}

}  // namespace unmix
