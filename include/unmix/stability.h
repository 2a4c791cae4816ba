// Reliability measures of the components. `Options::n_runs`, `Options::sweep` and
// `Preparation::auto_components` request the others from a fit. docs/stability.md explains each.
#pragma once

#include <cstdint>
#include <vector>

#include "unmix/export.h"
#include "unmix/fit.h"

namespace UNMIX_EXPORT unmix {

inline Index count_stable_components(const Vector& index) {
  return (index.array() >= kMinStabilityIndex).count();
}

/// Entry (i, j) is the power of source j that is expected in component i, relative to that of
/// source i: the Cramér-Rao bound for the learned densities. It is 0 on the diagonal, and at
/// most 1. Only `Method::adaptive` learns densities. For the other methods, which stay above the
/// bound, they are learned here from `recording`, the data that was fitted.
Matrix expected_interference(const Result& result, const RecordingPtr& recording = {},
                             const Execution& execution = {});

/// From `interference`, the amplitude of all other sources in each component, from 0 to 1.
inline Vector compute_total_interference(const Matrix& interference) {
  return interference.rowwise().sum().cwiseMin(1).cwiseSqrt();
}

enum class MatchBy : std::uint8_t {
  sources,   ///< For fits to the same sensors and sources, such as two halves of a recording.
  patterns,  ///< For fits whose sources only resemble each other, such as those of two people.
};
template <>
inline constexpr EnumNames kEnumNames<MatchBy>{"by", {"sources", "patterns"}};

/// A component of each of two models. Correlations are negative where their signs differ.
struct Match {
  Index first = 0;
  Index second = 0;
  /// The correlation of their sources, on data that the models describe.
  double source_correlation = 0;
  /// The uncentred correlation (cosine) of their mixing columns.
  double pattern_correlation = 0;
};

/// The assignment with the maximum total correlation, in the order of `first`. Surplus components
/// of the larger model are unmatched. Channels are matched by name, or else by index.
std::vector<Match> match_components(const Model& first, const Model& second,
                                    MatchBy by = MatchBy::sources);

}  // namespace unmix
