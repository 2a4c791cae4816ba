// A filter's sections with their state, for up to `kFilterLanes` channels.
#pragma once

#include <span>
#include <vector>

#include "kernels/biquads.h"

namespace unmix {

/// A copy continues from the same state. The sections are not owned.
class Cascade {
 public:
  Cascade() = default;
  /// Initialises the steady state for a constant input at the initial level of `padding`, then
  /// filters `padding`.
  Cascade(std::span<const Biquad> sections, std::vector<Lanes> padding);

  /// Both overloads filter in place. `rows` has one channel per row.
  void run(std::span<Lanes> samples, const FilterPass& sweep = {});
  void run(Rows<double> rows, const FilterPass& sweep);

 private:
  std::span<const Biquad> sections_;
  std::vector<BiquadState> states_;
};

}  // namespace unmix
