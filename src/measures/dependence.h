// Dependence measures for finite in-memory signals, one per row.
#pragma once

#include "unmix/matrix.h"

namespace unmix {

class ThreadPool;

/// See `pairwise_mutual_information`. A constant signal has zero mutual information.
Matrix compute_pairwise_information(const Matrix& signals, ThreadPool& thread_pool);

/// The weight of the maximum spanning tree of `pairs`: a lower bound on the mutual information of
/// any joint distribution with these pairs (Chow and Liu 1968). Pairs at or below the chance level
/// for `n_samples` are excluded, since the tree would otherwise accumulate the noise of all pairs.
double compute_spanning_tree_information(const Matrix& pairs, Index n_samples);

/// The sum of the signals' spacing entropies. Throws `InputError` for a constant one.
double compute_entropy_sum(const Matrix& signals, ThreadPool& thread_pool);

}  // namespace unmix
