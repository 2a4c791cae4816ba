#include "kernels/levels.h"

#include <vector>

#include "kernels/harness.h"

namespace unmix {
namespace {

TEST(Levels, CountsMatchReferenceImplementation) {
  // Every value exceeds the first threshold, which takes the byte counters to their maximum.
  constexpr std::array<double, kernels::kLevels> kThresholds{-9, -0.7, -0.3, 0, 0, 0.2, 0.9, 9};
  for_each_target([&] {
    for (const Index length : {1, 63, 64, 65, 4100}) {
      const Buffer<double> tile = make_random_tile<double>(2, length, 1);
      const std::span<const double> a(tile.get_rows().row(0), length);
      const std::span<const double> b(tile.get_rows().row(1), length);
      kernels::ContingencyTable expected{};
      for (Index t = 0; t < length; ++t) {
        for (int i = 0; i < kernels::kLevels; ++i) {
          for (int j = 0; j < kernels::kLevels; ++j) {
            expected[i][j] += a[t] > kThresholds[i] && b[t] > kThresholds[j] ? 1 : 0;
          }
        }
      }
      std::vector<kernels::ThresholdMasks> marks_of_a(divide_up(length, kernels::kValuesPerMask));
      std::vector<kernels::ThresholdMasks> marks_of_b(marks_of_a.size());
      kernels::compute_threshold_masks(a, kThresholds, marks_of_a.data());
      kernels::compute_threshold_masks(b, kThresholds, marks_of_b.data());
      EXPECT_EQ(kernels::count_joint_exceedances(marks_of_a, marks_of_b.data()), expected)
          << length;
    }
  });
}

}  // namespace
}  // namespace unmix
