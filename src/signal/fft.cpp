#include "signal/fft.h"

#include <bit>
#include <numbers>
#include <unsupported/Eigen/FFT>

namespace unmix {
namespace {

/// Eigen's FFT takes time proportional to the largest prime factor of `length`.
bool has_small_factors(Index length) {
  for (Index factor = 2; factor < 32; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length == 1;
}

}  // namespace

struct RealFft::Plans : Eigen::FFT<double> {};

RealFft::RealFft() : plans_(std::make_unique<Plans>()) { plans_->SetFlag(Plans::HalfSpectrum); }
RealFft::~RealFft() = default;

RealFft::Spectrum RealFft::compute_complex_dft(const Spectrum& values) {
  const Index length = std::ssize(values);
  if (length <= 1) return values;
  Spectrum result(length);
  if (has_small_factors(length)) {
    plans_->fwd(result.data(), values.data(), length);
    return result;
  }
  // Bluestein: the transform is a convolution with a chirp, which may be padded to any length.
  const auto padded = static_cast<Index>(std::bit_ceil<std::size_t>(2 * length));
  Spectrum signal(padded);
  Spectrum chirp(padded);
  for (Index index = 0; index < length; ++index) {
    const auto phasor = std::polar(1.0, std::numbers::pi * (index * index % (2 * length)) / length);
    chirp[index] = chirp[(padded - index) % padded] = phasor;
    signal[index] = values[index] * std::conj(phasor);
  }
  signal = compute_complex_dft(signal);
  const Spectrum response = compute_complex_dft(chirp);
  for (Index index = 0; index < padded; ++index)
    signal[index] = std::conj(signal[index] * response[index]);
  signal = compute_complex_dft(signal);
  for (Index index = 0; index < length; ++index) {
    result[index] = std::conj(signal[index] * chirp[index]) / static_cast<double>(padded);
  }
  return result;
}

RealFft::Spectrum RealFft::compute_spectrum(std::span<const double> values) {
  const Index length = std::ssize(values);
  Spectrum spectrum(length / 2 + 1);
  if (length > 1 && has_small_factors(length)) {
    plans_->fwd(spectrum.data(), values.data(), length);
    return spectrum;
  }
  spectrum = compute_complex_dft(Spectrum(values.begin(), values.end()));
  spectrum.resize(length / 2 + 1);
  return spectrum;
}

std::vector<double> RealFft::invert_spectrum(const Spectrum& spectrum, Index n_samples) {
  Spectrum whole(n_samples);
  for (Index index = 0; index < n_samples; ++index) {
    whole[index] =
        2 * index <= n_samples ? std::conj(spectrum[index]) : spectrum[n_samples - index];
  }
  whole = compute_complex_dft(whole);
  std::vector<double> values(n_samples);
  for (Index index = 0; index < n_samples; ++index) values[index] = whole[index].real() / n_samples;
  return values;
}

std::vector<double> resample_by_fft(std::span<const double> values, Index n_samples) {
  const Index length = std::ssize(values);
  if (length == n_samples || length == 0) return {values.begin(), values.end()};
  RealFft fft;
  RealFft::Spectrum spectrum = fft.compute_spectrum(values);
  spectrum.resize(n_samples / 2 + 1);
  // The shorter signal's Nyquist bin corresponds to two bins of the longer signal.
  if (const Index shorter = std::min(length, n_samples); shorter % 2 == 0) {
    spectrum[shorter / 2] *= n_samples > length ? 0.5 : 2.0;
  }
  for (auto& entry : spectrum) entry *= static_cast<double>(n_samples) / length;
  return fft.invert_spectrum(spectrum, n_samples);
}

}  // namespace unmix
