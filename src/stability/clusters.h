// Icasso's clustering of the components of many runs (Himberg, Hyvärinen and Esposito 2004).
#pragma once

#include <vector>

#include "core/thread_pool.h"
#include "unmix/matrix.h"

namespace unmix {

struct Clusters {
  /// Per cluster: the mean similarity between its members, minus that between members and
  /// non-members.
  Vector stability{};
  /// Per cluster: the index of the row that is most similar to the other members.
  std::vector<Index> centrotypes{};
  std::vector<Index> sizes{};
  /// The cluster of each row.
  std::vector<Index> labels{};
};

/// Each row of `estimates` unmixes whitened data and has unit length, so the dot product of two
/// rows is the correlation of their sources. Its absolute value is their similarity. Up to
/// `max_linked_rows` rows, or eight runs, are clustered by average linkage, which stores one value
/// per pair. Further rows are compared only with those, and assigned to the most similar cluster.
Clusters cluster_estimates(const Matrix& estimates, Index n_clusters, ThreadPool& thread_pool,
                           Index max_linked_rows = 4096);

/// For each of `rows`, its similarities to the labelled `members`, summed for each cluster.
Matrix sum_by_cluster(const Matrix& rows, const Matrix& members, const std::vector<Index>& labels,
                      const std::vector<Index>& sizes, ThreadPool& thread_pool);

/// From one row of `sum_by_cluster`: the mean similarity within `cluster` minus the mean outside
/// it.
double compute_mean_margin(const Vector& sums, Index cluster, Index n_within, Index n_outside);

}  // namespace unmix
