#pragma once

#include <vector>

#include "kernels/biquads.h"
#include "unmix/recording.h"

namespace unmix {

/// Designs fourth-order Butterworth filters, and notches with a quality factor of 30, for one
/// direction. Throws `OptionError` if a frequency is out of range for `sampling_rate`.
std::vector<Biquad> design_filters(const Filters& filters, double sampling_rate);

/// The number of samples in which the slowest impulse response decays to 1e-6.
Index compute_ringing_length(const std::vector<Biquad>& sections);

/// The factor by which forward-backward filtering scales the standard deviation of white noise.
double compute_noise_gain(const std::vector<Biquad>& sections);

}  // namespace unmix
