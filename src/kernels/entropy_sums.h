#pragma once

#include "unmix/types.h"

namespace unmix::kernels {

struct EntropySums {
  double log_cosh = 0;
  double skew = 0;  ///< The sum of u exp(-u^2 / 2).
};

/// The sums that approximate the entropy of u = a x + b y, which is never stored.
EntropySums compute_entropy_sums(double a, const double* x, double b, const double* y, Index count);

}  // namespace unmix::kernels
