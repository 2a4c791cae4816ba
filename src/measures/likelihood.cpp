// The likelihood of samples under a model.

#include <algorithm>
#include <format>

#include "linalg/gram_schmidt.h"
#include "linalg/linalg.h"
#include "measures/signals.h"
#include "recording/tiles.h"
#include "unmix/measures.h"

namespace unmix {
namespace {

RecordingInfo make_single_channel_info(RecordingInfo info, const std::string& name) {
  info.channels = {{.name = name}};
  return info;
}

class LikelihoodRecording : public Recording {
 public:
  LikelihoodRecording(RecordingPtr sources, std::vector<Density> densities, double log_jacobian)
      : Recording(make_single_channel_info(sources->info(), "log_likelihood")),
        sources_(std::move(sources)),
        densities_(std::move(densities)),
        log_jacobian_(log_jacobian) {}

  void read(Index first, Rows<double> out) const override {
    std::fill_n(out.data, out.n_columns, log_jacobian_);
    for_each_tile<double>(
        sources_->n_channels(), out.n_columns, [&](Index tile_offset, Rows<double> tile) {
          sources_->read(first + tile_offset, tile);
          for (Index row = 0; row < tile.n_rows; ++row) {
            const std::vector<double> terms =
                log_density(densities_[row], std::span(tile.row(row), tile.n_columns));
            std::transform(terms.begin(), terms.end(), out.data + tile_offset,
                           out.data + tile_offset, std::plus{});
          }
        });
  }

  [[nodiscard]] Index get_cost_per_sample() const override {
    constexpr Index kWorkPerDensity = 200;
    return sources_->get_cost_per_sample() + kWorkPerDensity * sources_->n_channels();
  }

 private:
  RecordingPtr sources_;
  std::vector<Density> densities_;
  double log_jacobian_;
};

/// The log of the volume that the columns span, by Gram-Schmidt. The determinant of their Gram
/// matrix would be lost to rounding where channels have very different units.
double compute_log_volume(const Matrix& mixing) {
  if (mixing.rows() == mixing.cols()) return compute_log_abs_determinant(mixing);
  Matrix columns = mixing.transpose();
  return apply_gram_schmidt(columns).array().log().sum();
}

}  // namespace

RecordingPtr log_likelihood(const Model& model, RecordingPtr recording) {
  if (std::ssize(model.densities) != model.n_components()) {
    throw InputError(std::format("the model has {} densities for its {} components",
                                 model.densities.size(), model.n_components()));
  }
  return std::make_shared<LikelihoodRecording>(transform(model, std::move(recording)),
                                               model.densities, -compute_log_volume(model.mixing));
}

double mean_log_likelihood(const Model& model, const Recording& recording,
                           const Execution& execution) {
  ThreadPool thread_pool(execution);
  const Matrix signals = load_signals(recording, thread_pool);
  Vector values(signals.cols());
  copy_to_array(*log_likelihood(model, as_recording(signals)), values.data(),
                ArrayLayout::planar(ValueType::float64, values.size(), 1), execution);
  return values.mean();
}

}  // namespace unmix
