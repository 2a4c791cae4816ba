#pragma once

#include <vector>

#include "report/fit/electrodes.h"
#include "unmix/html.h"
#include "unmix/matrix.h"

namespace unmix::report {

/// Renders channel weights as a top-view scalp map: filled contours of a thin-plate spline.
class ScalpMapper {
 public:
  explicit ScalpMapper(std::vector<Electrode> electrodes);

  /// Returns SVG shapes for the viewBox in components.html. `weights` has one entry per channel.
  [[nodiscard]] Html render_map(const Vector& weights) const;

 private:
  std::vector<Electrode> electrodes_;
  /// Maps electrode values to grid values.
  Matrix interpolation_;
  Html head_;
};

}  // namespace unmix::report
