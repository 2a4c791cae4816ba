#include "kernels/biquads.h"

#include "kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/biquads.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace unmix::kernels::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Applies `kSections` sections in one loop. Their instructions are pipelined, so two sections take
/// no longer than one.
template <size_t kSections>
HWY_INLINE void filter_sections_fused(const Biquad* HWY_RESTRICT sections, BiquadState* states,
                                      std::span<Lanes> samples, const FilterPass pass) {
  const hn::CappedTag<double, kFilterLanes> d;
  constexpr size_t kLanes = hn::MaxLanes(d);
  constexpr size_t kVectors = kFilterLanes / kLanes;
  hn::Vec<decltype(d)> near[kSections][kVectors];
  hn::Vec<decltype(d)> far[kSections][kVectors];
  UNMIX_UNROLL for (size_t s = 0; s < kSections; ++s) {
    UNMIX_UNROLL for (size_t v = 0; v < kVectors; ++v) {
      near[s][v] = hn::LoadU(d, &states[s].delay1[v * kLanes]);
      far[s][v] = hn::LoadU(d, &states[s].delay2[v * kLanes]);
    }
  }
  for (size_t step = 0; step < samples.size(); ++step) {
    Lanes& sample = samples[pass.backwards ? samples.size() - 1 - step : step];
    UNMIX_UNROLL for (size_t v = 0; v < kVectors; ++v) {
      const size_t lane = v * kLanes;
      auto value = hn::Sub(hn::LoadU(d, &sample[lane]), hn::LoadU(d, &pass.input_offset[lane]));
      UNMIX_UNROLL for (size_t s = 0; s < kSections; ++s) {
        const auto [b0, b1, b2, a1, a2] = sections[s];
        const auto input = value;
        value = hn::MulAdd(hn::Set(d, b0), input, near[s][v]);
        near[s][v] =
            hn::NegMulAdd(hn::Set(d, a1), value, hn::MulAdd(hn::Set(d, b1), input, far[s][v]));
        far[s][v] = hn::NegMulAdd(hn::Set(d, a2), value, hn::Mul(hn::Set(d, b2), input));
      }
      hn::StoreU(hn::Add(value, hn::LoadU(d, &pass.output_offset[lane])), d, &sample[lane]);
    }
  }
  UNMIX_UNROLL for (size_t s = 0; s < kSections; ++s) {
    UNMIX_UNROLL for (size_t v = 0; v < kVectors; ++v) {
      // Flush a decayed state to zero, since arithmetic on subnormal numbers is slow.
      const auto magnitude = hn::Add(hn::Abs(near[s][v]), hn::Abs(far[s][v]));
      const auto is_negligible = hn::Lt(magnitude, hn::Set(d, 1e-200));
      hn::StoreU(hn::IfThenZeroElse(is_negligible, near[s][v]), d, &states[s].delay1[v * kLanes]);
      hn::StoreU(hn::IfThenZeroElse(is_negligible, far[s][v]), d, &states[s].delay2[v * kLanes]);
    }
  }
}

void filter_section_pairs(std::span<const Biquad> sections, BiquadState* states,
                          std::span<Lanes> samples, const FilterPass& pass) {
  for (size_t first = 0; first < sections.size(); first += 2) {
    const FilterPass pair_pass{
        .backwards = pass.backwards,
        .input_offset = first == 0 ? pass.input_offset : Lanes{},
        .output_offset = first + 2 >= sections.size() ? pass.output_offset : Lanes{}};
    if (first + 1 < sections.size()) {
      filter_sections_fused<2>(&sections[first], states + first, samples, pair_pass);
    } else {
      filter_sections_fused<1>(&sections[first], states + first, samples, pair_pass);
    }
  }
}

}  // namespace unmix::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace unmix::kernels {

HWY_EXPORT(filter_section_pairs);

void apply_biquads(std::span<const Biquad> sections, BiquadState* states, std::span<Lanes> samples,
                   const FilterPass& pass) {
  HWY_DYNAMIC_DISPATCH(filter_section_pairs)(sections, states, samples, pass);
}

}  // namespace unmix::kernels
#endif
