#pragma once

#include "core/thread_pool.h"
#include "unmix/matrix.h"

namespace unmix {

/// The pairwise dependence of signals of unit variance, one per row: the mean of N r^2 over the
/// correlations r between Legendre polynomials of their ranks, up to a total degree of 4. It is
/// about 1 for independent signals. Ties, saturation and single events hardly affect it.
double compute_rank_dependence(const Matrix& signals, ThreadPool& thread_pool);

}  // namespace unmix
