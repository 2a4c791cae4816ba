#include "stability/clusters.h"

#include <gtest/gtest.h>

#include "core/random.h"
#include "linalg/linalg.h"

namespace unmix {
namespace {

/// Estimates of `n_runs` runs: the coordinate axes, with noise and with either sign.
Matrix make_noisy_axes(Index size, Index n_runs, double noise) {
  Random random(4);
  Matrix rows = Matrix::NullaryExpr(size * n_runs, size,
                                    [&] { return noise * random.draw_signed_uniform(); });
  for (Index row = 0; row < rows.rows(); ++row) rows(row, row % size) += row % 3 == 0 ? 1 : -1;
  return rows.rowwise().normalized();
}

/// Naive average linkage, directly from the definition.
std::vector<std::vector<Index>> compute_reference_linkage(const Matrix& similarity,
                                                          Index n_clusters) {
  std::vector<std::vector<Index>> clusters(similarity.rows());
  for (Index row = 0; row < similarity.rows(); ++row) clusters[row] = {row};
  while (std::ssize(clusters) > n_clusters) {
    std::tuple<double, Index, Index> best{};
    for (Index i = 0; i < std::ssize(clusters); ++i) {
      for (Index j = 0; j < i; ++j) {
        best = std::max(best, {similarity(clusters[i], clusters[j]).mean(), i, j});
      }
    }
    const auto [max_similarity, source, target] = best;
    clusters[target].insert(clusters[target].end(), clusters[source].begin(),
                            clusters[source].end());
    clusters.erase(clusters.begin() + source);
  }
  return clusters;
}

TEST(ClusterEstimates, MatchesReferenceImplementation) {
  const Matrix rows = make_noisy_axes(6, 12, 1.5);
  const Matrix similarity = compute_product_transposed(rows, rows).cwiseAbs();
  ThreadPool thread_pool({.n_threads = 2});
  const Clusters clusters = cluster_estimates(rows, 6, thread_pool);
  for (const std::vector<Index>& members : compute_reference_linkage(similarity, 6)) {
    const Index label = clusters.labels[members.front()];
    for (const Index member : members) EXPECT_EQ(clusters.labels[member], label);
    const auto size = static_cast<double>(members.size());
    const Matrix within = similarity(members, members);
    const double outside = similarity(members, Eigen::indexing::all).sum() - within.sum();
    EXPECT_NEAR(clusters.stability[label],
                (within.sum() - size) / (size * (size - 1)) - outside / (size * (72 - size)),
                1e-12);
    Index central = 0;
    within.rowwise().sum().maxCoeff(&central);
    EXPECT_EQ(clusters.centrotypes[label], members[central]);
  }
}

TEST(ClusterEstimates, AssignsUnlinkedRowsToNearestCluster) {
  const Matrix rows = make_noisy_axes(5, 30, 0.2);
  ThreadPool thread_pool({.n_threads = 1});
  const Clusters clusters = cluster_estimates(rows, 5, thread_pool, 50);
  for (Index row = 5; row < rows.rows(); ++row) {
    EXPECT_EQ(clusters.labels[row], clusters.labels[row - 5]);
  }
  EXPECT_EQ(clusters.sizes, std::vector<Index>(5, 30));
  EXPECT_TRUE(clusters.stability.isApprox(cluster_estimates(rows, 5, thread_pool).stability, 0.03));
}

TEST(ClusterEstimates, IdenticalRunsHaveStabilityOne) {
  ThreadPool thread_pool({.n_threads = 1});
  EXPECT_TRUE(cluster_estimates(make_noisy_axes(4, 9, 0), 4, thread_pool).stability.isOnes(1e-12));
}

}  // namespace
}  // namespace unmix
