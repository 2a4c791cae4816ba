// Synthetic mixtures of given signals, for experiments.
#pragma once

#include <cstdint>
#include <optional>

#include "unmix/export.h"
#include "unmix/matrix.h"
#include "unmix/recording.h"

namespace UNMIX_EXPORT unmix {

struct MixOptions {
  /// Channels x sources, used unchanged. By default a random, well-conditioned matrix that gives
  /// all sources a similar amplitude.
  Matrix mixing{};
  /// The row count of the random matrix; by default the source count.
  std::optional<Index> n_channels{};
  std::uint64_t seed = 0;
  /// Scales the random matrix so that the mixture has this maximum magnitude. By default 0.9 for
  /// audio, to avoid clipping; other mixtures are not scaled.
  std::optional<double> peak{};
  Execution execution{};
};

struct Mixture {
  /// x = mixing s, computed as it is read.
  RecordingPtr recording{};
  Matrix mixing{};
};

Mixture mix(const RecordingPtr& sources, const MixOptions& options = {});

}  // namespace unmix
