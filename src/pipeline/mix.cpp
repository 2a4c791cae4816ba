#include "unmix/mix.h"

#include <cmath>
#include <format>

#include "core/random.h"
#include "linalg/linalg.h"
#include "pipeline/channel_moments.h"
#include "recording/extents.h"
#include "recording/wrappers.h"
#include "unmix/model.h"

namespace unmix {
namespace {

constexpr Index kMaxMixedChannels = 4096;

/// Every weight has a magnitude of at least 0.2, and the condition number is bounded, so that
/// rounding a stored mixture loses no source.
Matrix make_random_mixing(Index n_channels, Index n_sources, std::uint64_t seed) {
  Random random(seed);
  const double min_eigenvalue_ratio = 1 / std::pow(10.0 * std::min(n_channels, n_sources), 2);
  while (true) {
    Matrix mixing(n_channels, n_sources);
    for (double& weight : std::span(mixing.data(), mixing.size())) {
      const double draw = random.draw_signed_uniform();
      weight = std::copysign(0.2, draw) + 0.8 * draw;
    }
    const Matrix wide = n_channels <= n_sources ? mixing : Matrix(mixing.transpose());
    const Vector squares =
        compute_symmetric_eigensystem(compute_product_transposed(wide, wide)).values;
    if (squares[squares.size() - 1] > min_eigenvalue_ratio * squares[0]) return mixing;
  }
}

RecordingPtr make_mixture(const RecordingPtr& sources, const Matrix& mixing) {
  const Model model{.channels = std::vector<std::string>(mixing.rows()),
                    .mean = Vector::Zero(mixing.rows()),
                    .unmixing = Matrix::Zero(mixing.cols(), mixing.rows()),
                    .mixing = mixing};
  const RecordingPtr mixture = inverse_transform(model, sources);
  RecordingInfo info = sources->info();
  const bool is_audio = info.channels.front().type == ChannelType::audio;
  info.channels.assign(mixing.rows(),
                       {.type = is_audio ? ChannelType::audio : ChannelType::unknown});
  for (Index channel = 0; channel < mixing.rows(); ++channel) {
    info.channels[channel].name = std::format("mix{}", channel);
  }
  return replace_info(mixture, std::move(info));
}

void check_mix_options(const MixOptions& options, Index n_sources) {
  const Index n_channels = options.n_channels.value_or(n_sources);
  if (n_channels < 1 || n_sources < 1 || std::max(n_channels, n_sources) > kMaxMixedChannels) {
    throw OptionError(
        std::format("{} sources can't be mixed into {} channels; each count must be from 1 to {}",
                    n_sources, n_channels, kMaxMixedChannels));
  }
  if (options.peak && !(*options.peak > 0 && std::isfinite(*options.peak))) {
    throw OptionError(std::format("peak is {}, and must be above 0", *options.peak));
  }
  if (options.mixing.size() == 0) return;
  if (options.n_channels || options.peak) {
    throw OptionError("n_channels and peak cannot be combined with a given mixing matrix");
  }
  if (options.mixing.cols() != n_sources || !options.mixing.allFinite()) {
    throw InputError(std::format(
        "the mixing matrix is {} x {}, and needs a finite column for each of {} sources",
        options.mixing.rows(), options.mixing.cols(), n_sources));
  }
}

}  // namespace

Mixture mix(const RecordingPtr& sources, const MixOptions& options) {
  const Index n_sources = sources->n_channels();
  check_mix_options(options, n_sources);
  if (options.mixing.size() > 0) return {make_mixture(sources, options.mixing), options.mixing};

  Matrix mixing =
      make_random_mixing(options.n_channels.value_or(n_sources), n_sources, options.seed);
  const std::vector<ChannelMoments> moments =
      compute_channel_moments(*sources, {}, options.execution);
  for (Index source = 0; source < n_sources; ++source) {
    if (!std::isnormal(moments[source].variance)) {
      throw InputError(std::format("{} does not vary, so it cannot be used as a source",
                                   sources->describe_channel(source)));
    }
    mixing.col(source) /= std::sqrt(moments[source].variance);
  }
  if (options.peak || sources->info().channels.front().type == ChannelType::audio) {
    mixing *= options.peak.value_or(0.9) / compute_max_magnitude(find_extents(
                                               *make_mixture(sources, mixing), options.execution));
  }
  return {make_mixture(sources, mixing), mixing};
}

}  // namespace unmix
