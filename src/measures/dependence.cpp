#include "measures/dependence.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <format>
#include <vector>

#include "core/buffer.h"
#include "core/thread_pool.h"
#include "kernels/sort.h"
#include "measures/signals.h"
#include "unmix/measures.h"

namespace unmix {
namespace {

/// With this many bins, the joint histogram of a pair fills half of an L1 cache.
constexpr int kMaxRankBins = 64;

/// The bias correction requires cells that are not nearly empty.
constexpr double kSamplesPerCell = 16;

int count_rank_bins(Index n_samples) {
  const double bins_per_axis = std::sqrt(static_cast<double>(n_samples) / kSamplesPerCell);
  return std::clamp(static_cast<int>(bins_per_axis), 2, kMaxRankBins);
}

struct RankBins {
  std::vector<std::uint8_t> bin_indices;
  double entropy = 0;
};

/// The entropy of a histogram, with Miller and Madow's correction for bias.
class HistogramEntropy {
 public:
  explicit HistogramEntropy(Index n_samples) : total_(static_cast<double>(n_samples)) {
    for (std::uint32_t count = 1; count < terms_.size(); ++count)
      terms_[count] = compute_term(count);
  }

  double operator()(std::span<const std::uint32_t> counts) const {
    double sum = 0;
    for (const std::uint32_t count : counts) {
      sum += count < terms_.size() ? terms_[count] : compute_term(count);
    }
    return std::log(total_) - (sum + 0.5) / total_;
  }

 private:
  static double compute_term(double count) { return count * std::log(count) - 0.5; }

  double total_;
  std::array<double, 512> terms_{};
};

/// Equal-frequency bins, as far as ties allow: equal values share a bin.
RankBins bin_by_rank(std::span<const double> values, int n_bins,
                     const HistogramEntropy& compute_entropy) {
  const Buffer<double> buffer(1, std::ssize(values), std::ssize(values));
  const std::span sorted(buffer.get_rows().data, values.size());
  std::ranges::copy(values, sorted.begin());
  kernels::sort_values(sorted);
  std::array<double, kMaxRankBins> edges{};  // The largest value of each bin.
  edges.fill(sorted.back());
  auto first = sorted.begin();
  for (int bin = 0; bin < n_bins - 1 && first != sorted.end(); ++bin) {
    const auto bin_size = std::max<Index>(1, (sorted.end() - first) / (n_bins - bin));
    // A run of ties that would overflow the bin gets the next bin to itself.
    const auto [run, run_end] = std::equal_range(first, sorted.end(), first[bin_size - 1]);
    first = run != first && run_end - run > bin_size ? run : run_end;
    edges[bin] = first[-1];
  }

  RankBins bins{.bin_indices = std::vector<std::uint8_t>(values.size())};
  std::array<std::uint32_t, kMaxRankBins> counts{};
  for (std::size_t sample = 0; sample < values.size(); ++sample) {
    int bin = 0;  // A binary search without branches, which would be mispredicted half the time.
    for (int step = kMaxRankBins / 2; step > 0; step /= 2) {
      bin += static_cast<int>(values[sample] > edges[bin + step - 1]) * step;
    }
    bins.bin_indices[sample] = static_cast<std::uint8_t>(bin);
    ++counts[bin];
  }
  bins.entropy = compute_entropy(counts);
  return bins;
}

double compute_joint_entropy(const RankBins& first, const RankBins& second, int n_bins,
                             const HistogramEntropy& compute_entropy) {
  std::array<std::uint32_t, std::size_t{kMaxRankBins} * kMaxRankBins> cells;
  const std::span counts = std::span(cells).first(static_cast<std::size_t>(n_bins) * n_bins);
  std::ranges::fill(counts, 0);
  // Computing the cell indices separately from counting lets the first loop vectorise.
  std::array<std::uint16_t, 1024> cell_indices;
  for (std::size_t start = 0; start < first.bin_indices.size(); start += cell_indices.size()) {
    const std::size_t count = std::min(cell_indices.size(), first.bin_indices.size() - start);
    const std::uint8_t* rows = first.bin_indices.data() + start;
    const std::uint8_t* columns = second.bin_indices.data() + start;
    for (std::size_t i = 0; i < count; ++i) {
      cell_indices[i] = static_cast<std::uint16_t>(rows[i] * n_bins + columns[i]);
    }
#pragma GCC unroll 8
    for (std::size_t i = 0; i < count; ++i) ++counts[cell_indices[i]];
  }
  return compute_entropy(counts);
}

}  // namespace

Matrix compute_pairwise_information(const Matrix& signals, ThreadPool& thread_pool) {
  const Index n_signals = signals.rows();
  if (n_signals > kMaxPairedChannels) {
    throw InputError(
        std::format("there are {} channels, but dependence is measured for at most {}; is the "
                    "input transposed?",
                    n_signals, kMaxPairedChannels));
  }
  const int n_bins = count_rank_bins(signals.cols());
  const HistogramEntropy compute_entropy(signals.cols());
  std::vector<RankBins> bins(n_signals);
  for_each_signal(signals, thread_pool, [&](Index row) {
    bins[row] = bin_by_rank(get_signal(signals, row), n_bins, compute_entropy);
  });

  Matrix pairs = Matrix::Zero(n_signals, n_signals);
  thread_pool.parallel_for(n_signals, 20 * n_signals * signals.size(), [&](Index row, int) {
    for (Index column = row + 1; column < n_signals; ++column) {
      const double joint = compute_joint_entropy(bins[row], bins[column], n_bins, compute_entropy);
      pairs(row, column) = std::max(0.0, bins[row].entropy + bins[column].entropy - joint);
      pairs(column, row) = pairs(row, column);
    }
  });
  return pairs;
}

double compute_spanning_tree_information(const Matrix& pairs, Index n_samples) {
  // For independent signals, 2 N times the estimate is a centred chi-squared variable. This is the
  // bound of Laurent and Massart (2000); at most about one of all pairs is expected to exceed it.
  const double degrees_of_freedom = std::pow(count_rank_bins(n_samples) - 1, 2);
  const double log_pair_count = std::log(static_cast<double>(pairs.size()));
  const double noise_threshold = (std::sqrt(degrees_of_freedom * log_pair_count) + log_pair_count) /
                                 static_cast<double>(n_samples);

  constexpr double kInTree = -1;
  Vector max_edge_weights = Vector::Zero(pairs.rows());
  double sum = 0;
  for (Index step = 0; step < pairs.rows(); ++step) {
    Index added_vertex = 0;
    sum += max_edge_weights.maxCoeff(&added_vertex);
    max_edge_weights[added_vertex] = kInTree;
    for (Index other = 0; other < pairs.rows(); ++other) {
      if (max_edge_weights[other] != kInTree && pairs(added_vertex, other) > noise_threshold) {
        max_edge_weights[other] = std::max(max_edge_weights[other], pairs(added_vertex, other));
      }
    }
  }
  return sum;
}

double compute_entropy_sum(const Matrix& signals, ThreadPool& thread_pool) {
  Vector entropies(signals.rows());
  for_each_signal(signals, thread_pool,
                  [&](Index row) { entropies[row] = entropy(get_signal(signals, row)); });
  return entropies.sum();
}

Matrix pairwise_mutual_information(const Recording& recording, const Execution& execution) {
  ThreadPool thread_pool(execution);
  return compute_pairwise_information(load_signals(recording, thread_pool), thread_pool);
}

}  // namespace unmix
