#pragma once

#include <complex>
#include <memory>
#include <span>
#include <vector>

#include "unmix/types.h"

namespace unmix {

/// The discrete Fourier transform of real signals of any length, in O(N log N). Caches one plan per
/// length. Not thread-safe.
class RealFft {
 public:
  using Spectrum = std::vector<std::complex<double>>;

  RealFft();
  ~RealFft();

  /// Returns the N / 2 + 1 non-negative frequency bins, unnormalised.
  Spectrum compute_spectrum(std::span<const double> values);

  /// The inverse of `compute_spectrum`, for a signal of length `n_samples`.
  std::vector<double> invert_spectrum(const Spectrum& spectrum, Index n_samples);

 private:
  Spectrum compute_complex_dft(const Spectrum& values);

  struct Plans;
  std::unique_ptr<Plans> plans_;
};

/// Resamples `values` to length `n_samples`, as a band-limited, periodic signal.
std::vector<double> resample_by_fft(std::span<const double> values, Index n_samples);

}  // namespace unmix
