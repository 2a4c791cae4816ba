#pragma once

#include <vector>

#include "unmix/recording.h"

namespace unmix {

/// Sorts ranges, and joins those that touch or overlap.
std::vector<Range> merge_ranges(std::vector<Range> ranges);

/// Returns the ranges of the samples below `n_samples` that are in none of `ranges`.
std::vector<Range> complement_ranges(std::vector<Range> ranges, Index n_samples);

Index sum_range_sizes(const std::vector<Range>& ranges);

/// The concatenation of sample ranges of a source recording, which it does not own.
class SampleSubset : public Recording {
 public:
  /// `included_ranges` must be sorted and merged, as by `merge_ranges`.
  SampleSubset(const Recording& source, std::vector<Range> included_ranges);

  void read(Index first, Rows<double> out) const override;
  [[nodiscard]] std::string describe_location(Index sample) const override {
    return source_.describe_location(map_to_source(sample));
  }

  [[nodiscard]] const Recording& get_source() const { return source_; }
  [[nodiscard]] const std::vector<Range>& get_ranges() const { return included_ranges_; }

  /// Maps sample indices of this recording to those of the source.
  [[nodiscard]] Index map_to_source(Index sample) const;
  [[nodiscard]] std::vector<Range> map_to_source(const std::vector<Range>& ranges) const;

 private:
  [[nodiscard]] std::size_t find_range_index(Index sample) const;

  const Recording& source_;
  std::vector<Range> included_ranges_;
  std::vector<Index> starts_;
};

}  // namespace unmix
