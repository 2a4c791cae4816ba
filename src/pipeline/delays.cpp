// If x = A s with no delays, the cross-spectrum of any two linear combinations of the channels is
// real at every frequency, for any A and any source count. A delay or an echo shifts its phase, so
// the imaginary part of the coherence detects them (Nolte et al. 2004).

#include <bit>
#include <cmath>
#include <format>
#include <numbers>

#include "core/thread_pool.h"
#include "recording/read_block.h"
#include "recording/wrappers.h"
#include "signal/fft.h"
#include "unmix/signals.h"
#include "unmix/workflow.h"

namespace unmix {
namespace {

constexpr Index kMaxDelayFrames = 64;
constexpr Index kMinDelayFrames = 12;
constexpr Index kMaxDelaySources = 6;

/// Indexed by frame, then by source.
using FrameSpectra = std::vector<std::vector<RealFft::Spectrum>>;

FrameSpectra compute_frame_spectra(const Recording& sources, Index length, Index n_frames,
                                   const Execution& execution) {
  std::vector<double> window(length);
  for (Index index = 0; index < length; ++index)
    window[index] = 1 - std::cos(2 * std::numbers::pi * index / length);
  FrameSpectra spectra(n_frames);
  ThreadPool thread_pool(execution);
  std::vector<RealFft> ffts(thread_pool.size());
  thread_pool.run_tasks(n_frames, [&](Index frame, int worker) {
    const Index first = (sources.n_samples() - length) * frame / (n_frames - 1);
    const ReadBlock block(sources, {first, first + length});
    for (Index source = 0; source < sources.n_channels(); ++source) {
      const std::span values(block.rows().row(source), length);
      std::ranges::transform(values, window, values.begin(), std::multiplies{});
      spectra[frame].push_back(ffts[worker].compute_spectrum(values));
    }
  });
  return spectra;
}

/// The bias-corrected squared imaginary coherence, averaged over the frequencies at which both
/// sources have power. Frames have equal weight, so that no loud frame dominates.
double compute_squared_imaginary_coherence(const FrameSpectra& spectra, Index first_source,
                                           Index second_source) {
  double weighted = 0;
  double total_weight = 0;
  for (std::size_t bin = 1; bin < spectra.front().front().size(); ++bin) {
    double sum = 0;
    double squares = 0;
    double count = 0;
    double weight = 0;
    for (const std::vector<RealFft::Spectrum>& frame : spectra) {
      const std::complex<double> cross =
          frame[first_source][bin] * std::conj(frame[second_source][bin]);
      const double magnitude = std::sqrt(std::norm(cross));
      if (!std::isnormal(magnitude)) continue;
      sum += cross.imag() / magnitude;
      squares += cross.imag() * cross.imag() / (magnitude * magnitude);
      weight += std::sqrt(magnitude);
      count += 1;
    }
    if (count < kMinDelayFrames) continue;
    weighted += weight * (sum * sum - squares) / (count * (count - 1));
    total_weight += weight;
  }
  return total_weight > 0 ? weighted / total_weight : 0;
}

}  // namespace

std::optional<Finding> find_delays(const Model& model, const RecordingPtr& recording,
                                   const Execution& execution) {
  // A frame of about an eighth of a second holds the delays and first echoes of a room.
  const auto min_frame_length =
      static_cast<std::size_t>(std::clamp(recording->info().sampling_rate / 8, 256.0, 8192.0));
  const auto length = static_cast<Index>(std::bit_ceil(min_frame_length));
  const Index n_frames = std::min(kMaxDelayFrames, 2 * recording->n_samples() / length - 1);
  const Index n_sources = std::min(kMaxDelaySources, model.n_components());
  if (n_frames < kMinDelayFrames || n_sources < 2) return std::nullopt;
  const FrameSpectra spectra =
      compute_frame_spectra(*select_channels(transform(model, recording), make_indices(n_sources)),
                            length, n_frames, execution);

  double max_squared_coherence = 0;
  std::vector<Index> pair;
  for (Index first_source = 0; first_source < n_sources; ++first_source) {
    for (Index second_source = first_source + 1; second_source < n_sources; ++second_source) {
      if (const double squared_coherence =
              compute_squared_imaginary_coherence(spectra, first_source, second_source);
          squared_coherence > max_squared_coherence) {
        max_squared_coherence = squared_coherence;
        pair = {first_source, second_source};
      }
    }
  }
  constexpr double kMinSquaredCoherence = 0.03;
  if (max_squared_coherence < kMinSquaredCoherence + 0.5 / n_frames) return std::nullopt;
  return Finding{.kind = Finding::Kind::delayed_channels,
                 .message = std::format(
                     "The channels contain delayed or echoing copies of each other, as microphones "
                     "in a room do (components {} and {} are correlated out of phase, with a "
                     "coherence of {:.2f}). The ICA model has no delays and cannot separate them; "
                     "use a convolutive method, such as independent vector analysis.",
                     pair[0], pair[1], std::sqrt(max_squared_coherence)),
                 .components = pair};
}

}  // namespace unmix
