// Element-wise operations on the rows of a tile, each padded to a multiple of `kPanel`.
#pragma once

#include <span>

#include "kernels/panels.h"

namespace unmix::kernels {

/// Subtracts `offsets[row]` from each row and zeroes its padding. Adds the centred row's sum to
/// `sums[row]` unless `sums` is null.
void centre_tile(Rows<double> tile, const double* offsets, double* sums = nullptr);

/// out = in^2, element-wise. Adds the sum of each row of `out` to `sums[row]` unless `sums` is
/// null.
void square_values(Panels<const float> in, Panels<float> out, double* sums = nullptr);
void square_values(Panels<const double> in, Panels<double> out, double* sums = nullptr);

/// Copies `in` to `out`, and writes the maximum squared column norm of each panel to
/// `max_squared_norms`.
void store_tile(Panels<const double> in, Panels<float> out, double* max_squared_norms);
void store_tile(Panels<const double> in, Panels<double> out, double* max_squared_norms);

/// Extends [minimum, maximum] to include `values`, which must not be empty.
void update_min_max(std::span<const float> values, double& minimum, double& maximum);
void update_min_max(std::span<const double> values, double& minimum, double& maximum);

}  // namespace unmix::kernels
