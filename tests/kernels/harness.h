// Runs a check on every instruction set, on tiles of random values.
#pragma once

#include "kernels/targets.h"
// Must be included after targets.h.
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <limits>

#include "core/random.h"
#include "kernels/panels.h"

namespace unmix {

/// The maximum relative error of rounding to T.
template <class T>
inline constexpr double kUnitRoundoff = std::numeric_limits<T>::epsilon() / 2;

template <class Check>
void for_each_target(const Check& check) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check();
    hwy::SetSupportedTargetsForTest(0);
  }
}

/// Fills a tile, including its padding, with values in [-1, 1).
template <class T>
Buffer<T> make_random_tile(Index n_rows, Index n_columns, std::uint64_t seed) {
  Random random(seed);
  Buffer<T> tile = Buffer<T>::make_tile(n_rows, n_columns);
  const Rows<T> rows = tile.get_rows();
  for (Index k = 0; k < n_rows * rows.stride; ++k) {
    rows.data[k] = static_cast<T>(random.draw_signed_uniform());
  }
  return tile;
}

/// Reinterprets `rows` in the layout of stored samples, with contiguous panels.
template <class T>
Panels<T> to_contiguous_panels(Rows<T> rows) {
  return {rows.data, rows.n_rows, divide_up(rows.n_columns, kPanel), kPanel, rows.n_rows * kPanel};
}

template <class T>
double get_entry(Panels<T> panels, Index row, Index column) {
  return panels.at(row, column / kPanel)[column % kPanel];
}

}  // namespace unmix
