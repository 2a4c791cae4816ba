#pragma once

#include "unmix/matrix.h"

namespace unmix {

/// Tests whether the projection of `white` on the unit vector `direction` could be rounding noise:
/// symmetric, light-tailed and independent of the other directions. A weak direction of a mixture
/// of non-Gaussian sources is not.
///
/// `white` holds whitened samples in time order, one per column. Returns the largest t statistic
/// against that hypothesis. Standard errors come from time blocks, to allow for autocorrelation.
double test_for_noise(const Matrix& white, const Vector& direction);

}  // namespace unmix
