#pragma once

#include <vector>

#include "unmix/types.h"

namespace unmix::cluster {

/// Maps each sample to its node. A node indexes its samples from 0, in global order.
class Placement {
 public:
  /// Consecutive samples on one node.
  struct Segment {
    Index node;
    Index size;
    Index first;     ///< The global index of the first sample.
    Index local;     ///< Its index on the node.
    Index original;  ///< Its index in the recording, before any exclusion.
  };

  explicit Placement(Index n_nodes) : sizes_(n_nodes) {}

  void append_range(Index node, Range original);

  [[nodiscard]] Index n_nodes() const { return std::ssize(sizes_); }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index size(Index node) const { return sizes_[node]; }
  [[nodiscard]] const std::vector<Segment>& get_segments() const { return segments_; }

  /// Returns the placement of only the samples in `ranges`. Here and below, ranges are sorted and
  /// disjoint.
  [[nodiscard]] Placement select_ranges(const std::vector<Range>& ranges) const;

  /// Returns each node's row ranges in the original recording.
  [[nodiscard]] std::vector<std::vector<Range>> get_original_ranges() const;

  /// Converts each node's local ranges to global ranges.
  [[nodiscard]] std::vector<Range> to_global_ranges(
      const std::vector<std::vector<Range>>& locals) const;

  /// Global sample indices, converted to node-local indices.
  struct Split {
    std::vector<std::vector<Index>> locals;  ///< For each node.
    std::vector<Index> nodes;                ///< For each sample.
  };
  [[nodiscard]] Split split_by_node(const std::vector<Index>& samples) const;

 private:
  std::vector<Segment> segments_;
  std::vector<Index> sizes_;
  Index size_ = 0;
};

}  // namespace unmix::cluster
