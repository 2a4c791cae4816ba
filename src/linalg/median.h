#pragma once

#include <algorithm>

#include "unmix/matrix.h"

namespace unmix {

/// The median; for an even size, the upper median.
inline double compute_median(Vector values) {
  const auto middle = values.begin() + values.size() / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

}  // namespace unmix
