// The input limits of a fit, also documented in docs/methods.md.
#pragma once

#include "unmix/types.h"

namespace unmix {

inline constexpr Index kMaxComponents = 4096;
inline constexpr int kMaxRuns = 10'000;
inline constexpr int kMaxThreads = 1024;
/// The maximum of a channel's standard deviation and of its inverse. Fourth powers must fit a
/// float64.
inline constexpr double kMaxStandardDeviation = 1e70;

}  // namespace unmix
