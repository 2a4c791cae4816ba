#include "kernels/levels.h"

#include <algorithm>
#include <bit>

#include "kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/levels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace unmix::kernels::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Each lane holds one threshold, so no horizontal sums are needed.
using Words = hn::CappedTag<std::uint64_t, kLevels>;

void compute_masks(std::span<const double> values, const std::array<double, kLevels>& thresholds,
                   ThresholdMasks* masks) {
  const Words words;
  const hn::Rebind<double, Words> d;
  for (size_t first = 0; first < values.size(); first += kValuesPerMask, ++masks) {
    const auto chunk = values.subspan(first, std::min(kValuesPerMask, values.size() - first));
    for (size_t level = 0; level < kLevels; level += hn::Lanes(d)) {
      const auto threshold = hn::LoadU(d, &thresholds[level]);
      auto mask = hn::Zero(words);
      std::uint64_t bit = 1;
      for (const double value : chunk) {
        const auto is_above = hn::RebindMask(words, hn::Gt(hn::Set(d, value), threshold));
        mask = hn::Or(mask, hn::IfThenElseZero(is_above, hn::Set(words, bit)));
        bit += bit;
      }
      hn::StoreU(mask, words, &(*masks)[level]);
    }
  }
}

ContingencyTable count_mask_pairs(std::span<const ThresholdMasks> a, const ThresholdMasks* b) {
  ContingencyTable table{};
#if HWY_TARGET == HWY_SCALAR
  for (size_t k = 0; k < a.size(); ++k) {
    for (int i = 0; i < kLevels; ++i) {
      for (int j = 0; j < kLevels; ++j) table[i][j] += std::popcount(a[k][i] & b[k][j]);
    }
  }
#else
  constexpr size_t kMaxAccumulations = 31;  // 31 population counts of at most 8 fit in a byte.
  const Words words;
  const hn::Repartition<std::uint8_t, Words> bytes;
  for (size_t first = 0; first < a.size(); first += kMaxAccumulations) {
    for (size_t level = 0; level < kLevels; level += hn::Lanes(words)) {
      hn::Vec<decltype(bytes)> counts[kLevels];
      UNMIX_UNROLL for (auto& count : counts) count = hn::Zero(bytes);
      for (size_t k = first; k < std::min(first + kMaxAccumulations, a.size()); ++k) {
        const auto b_masks = hn::LoadU(words, &b[k][level]);
        UNMIX_UNROLL for (int i = 0; i < kLevels; ++i) {
          const auto intersection = hn::BitCast(bytes, hn::And(hn::Set(words, a[k][i]), b_masks));
          counts[i] = hn::Add(counts[i], hn::PopulationCount(intersection));
        }
      }
      UNMIX_UNROLL for (int i = 0; i < kLevels; ++i) {
        std::uint64_t* totals = &table[i][level];
        hn::StoreU(hn::Add(hn::LoadU(words, totals), hn::SumsOf8(counts[i])), words, totals);
      }
    }
  }
#endif
  return table;
}

}  // namespace unmix::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace unmix::kernels {

HWY_EXPORT(compute_masks);
HWY_EXPORT(count_mask_pairs);

void compute_threshold_masks(std::span<const double> values,
                             const std::array<double, kLevels>& thresholds, ThresholdMasks* masks) {
  HWY_DYNAMIC_DISPATCH(compute_masks)(values, thresholds, masks);
}
ContingencyTable count_joint_exceedances(std::span<const ThresholdMasks> a,
                                         const ThresholdMasks* b) {
  return HWY_DYNAMIC_DISPATCH(count_mask_pairs)(a, b);
}

}  // namespace unmix::kernels
#endif
