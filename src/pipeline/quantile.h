#pragma once

#include <algorithm>
#include <span>

#include "unmix/types.h"

namespace unmix {

/// The order statistic at `fraction`, from 0 to 1, of `values`, which it reorders.
inline double select_quantile(std::span<double> values, double fraction) {
  const auto selected =
      values.begin() + static_cast<Index>(fraction * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, selected);
  return *selected;
}

}  // namespace unmix
