#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "unmix/recording.h"

namespace unmix::report {

/// Uses the coordinate system of `Channel::position`.
using Direction = std::array<double, 3>;

/// Returns the direction of a 10-10 or 10-05 `label` on a sphere whose equator passes through Fpz,
/// T7 and Oz. Also accepts the legacy names T3 to T6, and forms such as "Fc5." and "EEG Fp1-REF".
std::optional<Direction> parse_electrode_direction(std::string_view label);

/// A channel's position in top view, with the nose at +y. The distance from the vertex is 1 at the
/// equator.
struct Electrode {
  Index channel = 0;
  double x = 0;
  double y = 0;
};

/// Uses the positions in the file, or else the labels. Returns an empty vector if too few
/// electrodes can be located for a scalp map, or if the montage is bipolar.
std::vector<Electrode> locate_electrodes(const std::vector<Channel>& channels);

}  // namespace unmix::report
