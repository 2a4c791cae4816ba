#pragma once

#include <cstdint>

#include "unmix/types.h"

namespace unmix {

/// SplitMix64 (Steele, Lea and Flood 2014). The standard library's distributions differ between
/// implementations, and a seed must give the same result everywhere.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  /// Returns a copy of this generator, advanced by `n_draws` draws.
  [[nodiscard]] Random skip_draws(Index n_draws) const {
    return Random(state_ + kIncrement * static_cast<std::uint64_t>(n_draws));
  }

  std::uint64_t draw_bits() {
    std::uint64_t value = state_ += kIncrement;
    value = (value ^ (value >> 30U)) * 0xBF58476D1CE4E5B9U;
    value = (value ^ (value >> 27U)) * 0x94D049BB133111EBU;
    return value ^ (value >> 31U);
  }

  /// In [0, 1).
  double draw_uniform() { return static_cast<double>(draw_bits() >> 11U) * 0x1p-53; }

  /// In [-1, 1).
  double draw_signed_uniform() { return 2 * draw_uniform() - 1; }

  /// In [0, count).
  Index draw_index(Index count) {
    return static_cast<Index>(draw_uniform() * static_cast<double>(count));
  }

 private:
  static constexpr std::uint64_t kIncrement = 0x9E3779B97F4A7C15U;
  std::uint64_t state_;
};

}  // namespace unmix
