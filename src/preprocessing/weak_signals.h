#pragma once

#include <vector>

#include "unmix/matrix.h"

namespace unmix {

/// Integer mixtures of counts are exact, yet can have a direction as weak as rounding noise. This
/// test distinguishes the two by their distribution.
struct WeakSignalTest {
  /// The indices, from `rank` on, of those `axes` that are not rounding noise. `axes` are
  /// orthonormal rows over the standardised channels, of which the first `rank` are signal.
  [[nodiscard]] std::vector<Index> find_signals(const Matrix& axes, Index rank) const;

  /// Raw rows in time order, one per column.
  const Matrix& sample;
  const Matrix& covariance;
  const Vector& rounding_variances;
};

}  // namespace unmix
