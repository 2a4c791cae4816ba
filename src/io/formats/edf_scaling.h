// Selects the mapping from stored integers to physical values for an output signal.
#pragma once

#include "io/formats/edf_header.h"
#include "recording/extents.h"

namespace unmix::edf {

inline constexpr std::size_t kNumberWidth = 8;

void set_field(std::string& header, Field field, Index signal, Index n_signals,
               std::string_view text);

/// Maps the full integer range onto `extent`, and writes that scale to `header`.
Scale set_scale(std::string& header, Index signal, Index n_signals, int width, Extent extent);

/// Throws `InputError` at the first missing value.
std::vector<Extent> compute_finite_extents(const Recording& values, const Destination& destination);

/// Returns whether `extent` fits the scale of `signal`. Files often contain integers outside their
/// declared range, so the range of the integers in `file` is accepted too.
bool fits_signal_range(const Bytes& file, const Header& header, const Signal& signal,
                       const Extent& extent);

/// Throws `InputError` if outliers widen a signal's scale so much that its other values span only a
/// few quantization steps. `signals` has one entry for each channel of `values`.
void check_resolution(const Recording& values, const std::vector<Signal>& signals, int width,
                      const Destination& destination);

}  // namespace unmix::edf
