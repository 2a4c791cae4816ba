#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "unmix/types.h"

namespace unmix {

/// A value type that describes a subset of samples.
struct Selection {
  enum class Kind : std::uint8_t { stratified, half, listed };

  /// At most `count` samples, one drawn at random from each of `count` equal strata, which avoids
  /// aliasing with periodic data.
  static Selection make_stratified(Index count) { return {Kind::stratified, count}; }

  /// A random half of the runs of `block` samples, drawn without replacement.
  static Selection make_half(Index block, std::uint64_t seed) { return {Kind::half, block, seed}; }

  /// The indices `samples`, in the given order.
  static Selection make_listed(std::vector<Index> samples) {
    return {Kind::listed, 1, 0, std::move(samples)};
  }

  /// The selected indices in [0, n_samples). They are ascending for `stratified` and `half`.
  [[nodiscard]] std::vector<Index> compute_indices(Index n_samples) const;

  bool operator==(const Selection&) const = default;

  Kind kind{};
  Index size = 0;
  std::uint64_t seed = 0;
  /// For `Kind::listed`: the indices of runs of `size` samples.
  std::vector<Index> runs{};
};

/// A subset of stored samples, defined by a chain of selections. Any index range can be mapped
/// independently, so no per-sample index table is stored.
class SelectionView {
 public:
  explicit SelectionView(Index n_stored, const std::vector<Selection>& selections = {});

  [[nodiscard]] bool is_identity() const { return steps_.empty(); }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] SelectionView with_selection(const Selection& selection) const;

  /// Fills `stored` with the storage indices of the view's samples from index `first` on.
  void map_indices(Index first, std::span<Index> stored) const;

 private:
  struct Step {
    Selection selection;  ///< `Kind::half` is converted to `Kind::listed`.
    Index n_input_samples;
  };

  void apply_selection(const Selection& selection);

  std::vector<Step> steps_;
  Index size_;
};

}  // namespace unmix
