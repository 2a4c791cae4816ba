#include "stability/clusters.h"

#include <algorithm>
#include <numeric>
#include <span>

#include "core/buffer.h"
#include "linalg/linalg.h"

namespace unmix {
namespace {

constexpr Index kMinLinkedRuns = 8;

/// Calls `visit(row, similarities)` with the similarities of each of `rows` to all of `others`.
template <class Visitor>
void visit_similarities(const Matrix& rows, const Matrix& others, ThreadPool& thread_pool,
                        const Visitor& visit) {
  constexpr Index kRowsPerBlock = 24;
  const Matrix columns = others.transpose();
  thread_pool.run_tasks(divide_up(rows.rows(), kRowsPerBlock), [&](Index block, int /*worker*/) {
    const Index first = block * kRowsPerBlock;
    const Index count = std::min(kRowsPerBlock, rows.rows() - first);
    const Matrix correlations = compute_product(rows.middleRows(first, count), columns);
    for (Index i = 0; i < count; ++i) visit(first + i, correlations.row(i).cwiseAbs());
  });
}

struct Merge {
  float similarity;
  Index target;
  Index source;
};

/// Average linkage by the nearest-neighbour chain (Murtagh 1983), in time n^2.
class Linkage {
 public:
  Linkage(const Matrix& estimates, ThreadPool& thread_pool)
      : size_(estimates.rows()),
        similarities_(size_, size_, size_),
        sizes_(size_, 1),
        n_merges_applied_(size_) {
    visit_similarities(estimates, estimates, thread_pool, [&](Index i, const auto& similarities) {
      row(i) = similarities.template cast<float>();
      row(i)[i] = kNone;
    });
  }

  std::vector<Merge> merge_all() && {
    std::vector<Index> chain;
    while (std::ssize(merges_) + 1 < size_) {
      if (chain.empty()) chain.push_back(merges_.empty() ? 0 : merges_.back().target);
      const Index last = chain.back();
      apply_pending_merges(last);
      const auto values = row(last);
      const float max_similarity = values.maxCoeff();
      const Index nearest =
          std::find(values.begin(), values.end(), max_similarity) - values.begin();
      // Ties and rounding can lead back to any element of `chain`, not only to the previous one.
      const auto chain_position = std::ranges::find(chain, nearest);
      if (chain_position == chain.end()) {
        chain.push_back(nearest);
      } else {
        chain.erase(chain_position, chain.end());
        merge_clusters({max_similarity, nearest, last});
      }
    }
    return std::move(merges_);
  }

 private:
  static constexpr float kNone = -1e30F;

  Eigen::Map<Eigen::VectorXf> row(Index index) {
    return {similarities_.get_rows().row(index), size_};
  }

  /// Applies to row `index` the merges since its last use. Updating all rows at each merge would
  /// traverse a column, with a cache miss per element.
  void apply_pending_merges(Index index) {
    float* values = row(index).data();
    for (Index& n_applied = n_merges_applied_[index]; n_applied < std::ssize(merges_);
         ++n_applied) {
      const Merge& merge = merges_[n_applied];
      values[merge.target] +=
          merge_weights_[n_applied] * (values[merge.source] - values[merge.target]);
      values[merge.source] = kNone;
    }
  }

  void merge_clusters(const Merge& merge) {
    const auto [similarity, target, source] = merge;
    apply_pending_merges(target);
    sizes_[target] += sizes_[source];
    merge_weights_.push_back(static_cast<float>(sizes_[source]) /
                             static_cast<float>(sizes_[target]));
    row(target) += merge_weights_.back() * (row(source) - row(target));
    row(target)[target] = row(target)[source] = kNone;
    merges_.push_back(merge);
    n_merges_applied_[target] = std::ssize(merges_);
  }

  Index size_;
  Buffer<float> similarities_;
  std::vector<Index> sizes_;
  std::vector<Index> n_merges_applied_;
  std::vector<Merge> merges_;
  std::vector<float>
      merge_weights_;  // Per merge: the source cluster's fraction of the merged size.
};

std::vector<Index> link_estimates(const Matrix& estimates, Index n_clusters,
                                  ThreadPool& thread_pool) {
  std::vector<Merge> merges = Linkage(estimates, thread_pool).merge_all();
  std::ranges::stable_sort(merges, std::greater(), &Merge::similarity);
  std::vector<Index> joins(estimates.rows(), -1);
  for (const Merge& merge : std::span(merges).first(estimates.rows() - n_clusters)) {
    joins[merge.source] = merge.target;
  }
  std::vector<Index> labels(joins.size());
  for (Index row = 0, next = 0; row < std::ssize(joins); ++row) {
    if (joins[row] < 0) labels[row] = next++;
  }
  for (Index row = 0; row < std::ssize(joins); ++row) {
    Index root = row;
    while (joins[root] >= 0) root = joins[root];
    labels[row] = labels[root];
  }
  return labels;
}

std::vector<Index> count_members(const std::vector<Index>& labels, Index n_clusters) {
  std::vector<Index> sizes(n_clusters);
  for (const Index label : labels) ++sizes[label];
  return sizes;
}

}  // namespace

Matrix sum_by_cluster(const Matrix& rows, const Matrix& members, const std::vector<Index>& labels,
                      const std::vector<Index>& sizes, ThreadPool& thread_pool) {
  std::vector<Index> order(labels.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Index member) { return labels[member]; });
  Matrix sums(rows.rows(), std::ssize(sizes));
  visit_similarities(rows, members(order, Eigen::indexing::all), thread_pool,
                     [&](Index i, const auto& similarities) {
                       for (Index cluster = 0, first = 0; cluster < sums.cols();
                            first += sizes[cluster++]) {
                         sums(i, cluster) = similarities.segment(first, sizes[cluster]).sum();
                       }
                     });
  return sums;
}

double compute_mean_margin(const Vector& sums, Index cluster, Index n_within, Index n_outside) {
  return sums[cluster] / static_cast<double>(std::max<Index>(n_within, 1)) -
         (sums.sum() - sums[cluster]) / static_cast<double>(std::max<Index>(n_outside, 1));
}

Clusters cluster_estimates(const Matrix& estimates, Index n_clusters, ThreadPool& thread_pool,
                           Index max_linked_rows) {
  const Index n_linked =
      std::min(estimates.rows(), std::max(max_linked_rows, kMinLinkedRuns * n_clusters));
  const Matrix linked = estimates.topRows(n_linked);
  Clusters clusters{.stability = Vector::Zero(n_clusters),
                    .centrotypes = std::vector<Index>(n_clusters, -1),
                    .labels = link_estimates(linked, n_clusters, thread_pool)};
  clusters.sizes = count_members(clusters.labels, n_clusters);
  const Matrix sums =
      sum_by_cluster(estimates, linked, clusters.labels, clusters.sizes, thread_pool);
  const std::vector<Index> linked_sizes = clusters.sizes;
  const Vector counts = Eigen::VectorX<Index>::Map(linked_sizes.data(), n_clusters).cast<double>();
  for (const auto& row : sums.bottomRows(estimates.rows() - n_linked).rowwise()) {
    row.transpose().cwiseQuotient(counts).maxCoeff(&clusters.labels.emplace_back());
    ++clusters.sizes[clusters.labels.back()];
  }

  Vector max_similarities = Vector::Constant(n_clusters, -1);
  for (Index row = 0; row < estimates.rows(); ++row) {
    // Self-similarity is excluded; otherwise a singleton cluster would score 1.
    const Index label = clusters.labels[row];
    const Index n_self = row < n_linked ? 1 : 0;
    const Index n_within = linked_sizes[label] - n_self;
    Vector similarity_sums = sums.row(row);
    similarity_sums[label] -= static_cast<double>(n_self);
    clusters.stability[label] +=
        compute_mean_margin(similarity_sums, label, n_within, n_linked - linked_sizes[label]) /
        static_cast<double>(clusters.sizes[label]);
    const double mean_similarity =
        similarity_sums[label] / static_cast<double>(std::max<Index>(n_within, 1));
    if (mean_similarity > max_similarities[label]) {
      max_similarities[label] = mean_similarity;
      clusters.centrotypes[label] = row;
    }
  }
  return clusters;
}

}  // namespace unmix
