// The recursion of a filter's second-order sections.
#pragma once

#include <array>
#include <span>

#include "unmix/types.h"

namespace unmix {

/// One second-order section: (b0 + b1 / z + b2 / z^2) / (1 + a1 / z + a2 / z^2).
struct Biquad {
  double b0, b1, b2, a1, a2;

  [[nodiscard]] double compute_dc_gain() const { return (b0 + b1 + b2) / (1 + a1 + a2); }
};

/// Channels filtered in parallel, since each output of a recursion depends on the previous one.
inline constexpr Index kFilterLanes = 8;
using Lanes = std::array<double, kFilterLanes>;

/// The delay elements of the transposed direct form: `delay1` is added to the next output, `delay2`
/// to the one after it.
struct BiquadState {
  Lanes delay1{};
  Lanes delay2{};
};

/// The direction and offsets of one pass of a filter.
struct FilterPass {
  bool backwards = false;
  /// `input_offset` is subtracted from each input, and `output_offset` added to each output.
  Lanes input_offset{};
  Lanes output_offset{};
};

namespace kernels {

/// Applies the cascade of `sections` to `samples`, in place. `states` has one entry per section.
void apply_biquads(std::span<const Biquad> sections, BiquadState* states, std::span<Lanes> samples,
                   const FilterPass& pass);

}  // namespace kernels
}  // namespace unmix
