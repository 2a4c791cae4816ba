#include "recording/filter_design.h"

#include <cmath>
#include <complex>
#include <format>
#include <numbers>

#include "unmix/signals.h"

namespace unmix {
namespace {

using std::numbers::pi;

// Below this fraction of the sampling rate, a section's poles are too close to 1 for float64.
constexpr double kMinRelativeFrequency = 1e-6;

/// Validates `frequency` and converts it to radians per sample.
double to_angular_frequency(std::string_view name, double frequency, double sampling_rate) {
  if (!(frequency >= kMinRelativeFrequency * sampling_rate && frequency < sampling_rate / 2)) {
    throw OptionError(std::format(
        "the {} is at {:g} Hz, and at a sampling rate of {:g} Hz it must be from {:g} to below "
        "{:g}",
        name, frequency, sampling_rate, kMinRelativeFrequency * sampling_rate, sampling_rate / 2));
  }
  return 2 * pi * frequency / sampling_rate;
}

/// The bilinear transform of the two pairs of Butterworth poles.
void add_butterworth(std::vector<Biquad>& sections, double angle, bool is_highpass) {
  const double warped = std::tan(angle / 2);
  for (const double pole_angle : {pi / 8, 3 * pi / 8}) {
    const double damping = 2 * std::cos(pole_angle) * warped;
    const double square = warped * warped;
    const double a0 = 1 + damping + square;
    const double gain = (is_highpass ? 1 : square) / a0;
    sections.push_back({gain, (is_highpass ? -2 : 2) * gain, gain, 2 * (square - 1) / a0,
                        (1 - damping + square) / a0});
  }
}

Biquad design_notch(double angle) {
  constexpr double kQuality = 30;
  const double gain = 1 / (1 + std::tan(angle / kQuality / 2));
  const double middle = -2 * gain * std::cos(angle);
  return {gain, middle, gain, middle, 2 * gain - 1};
}

}  // namespace

std::vector<Biquad> design_filters(const Filters& filters, double sampling_rate) {
  if (sampling_rate <= 0) throw OptionError("a filter needs the sampling rate; specify --rate");
  if (filters.lowpass != 0 && filters.highpass >= filters.lowpass) {
    throw OptionError(
        std::format("the band from {:g} to {:g} Hz is empty", filters.highpass, filters.lowpass));
  }
  std::vector<Biquad> sections;
  if (filters.highpass != 0) {
    add_butterworth(sections, to_angular_frequency("high-pass", filters.highpass, sampling_rate),
                    true);
  }
  if (filters.lowpass != 0) {
    add_butterworth(sections, to_angular_frequency("low-pass", filters.lowpass, sampling_rate),
                    false);
  }
  for (const double frequency : filters.notches) {
    sections.push_back(design_notch(to_angular_frequency("notch", frequency, sampling_rate)));
  }
  return sections;
}

Index compute_ringing_length(const std::vector<Biquad>& sections) {
  double length = 1;
  for (const Biquad& section : sections) {
    // a2 is the square of the poles' radius.
    length = std::max(length, 2 * std::log(1e-6) / std::log(std::abs(section.a2)));
  }
  return static_cast<Index>(std::ceil(length));
}

double compute_noise_gain(const std::vector<Biquad>& sections) {
  constexpr int kPoints = 4096;
  double sum = 0;
  for (int point = 0; point < kPoints; ++point) {
    const std::complex<double> delay = std::polar(1.0, -pi * (point + 0.5) / kPoints);
    double power = 1;
    for (const auto& [b0, b1, b2, a1, a2] : sections) {
      power *=
          std::norm(b0 + (b1 + b2 * delay) * delay) / std::norm(1.0 + (a1 + a2 * delay) * delay);
    }
    sum += power * power;
  }
  return std::sqrt(sum / kPoints);
}

std::string describe_filters(const Filters& filters) {
  std::string text;
  if (filters.highpass != 0 && filters.lowpass != 0) {
    text = std::format("a {:g} to {:g} Hz band-pass", filters.highpass, filters.lowpass);
  } else if (filters.highpass != 0 || filters.lowpass != 0) {
    text = std::format("a {:g} Hz {}-pass", filters.highpass + filters.lowpass,
                       filters.highpass != 0 ? "high" : "low");
  }
  for (const double frequency : filters.notches) {
    text += std::format("{}a notch at {:g} Hz", text.empty() ? "" : " and ", frequency);
  }
  return text.empty() ? "no filter" : text;
}

}  // namespace unmix
