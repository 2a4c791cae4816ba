// Contingency tables of signals, counted 64 samples at a time.
#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace unmix::kernels {

inline constexpr int kLevels = 8;
inline constexpr std::size_t kValuesPerMask = 64;

/// One bit mask for each of `kLevels` thresholds, with one bit for each of `kValuesPerMask` values.
using ThresholdMasks = std::array<std::uint64_t, kLevels>;
using ContingencyTable = std::array<std::array<std::uint64_t, kLevels>, kLevels>;

/// Sets the bits in `masks` of the `values` that exceed each threshold, and clears all other bits.
void compute_threshold_masks(std::span<const double> values,
                             const std::array<double, kLevels>& thresholds, ThresholdMasks* masks);

/// Entry [i][j] counts the bits set both for threshold i in `a` and for threshold j in `b`.
ContingencyTable count_joint_exceedances(std::span<const ThresholdMasks> a,
                                         const ThresholdMasks* b);

}  // namespace unmix::kernels
