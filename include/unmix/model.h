// A fitted model and its operations. Channels are matched by index. Each function returns a lazily
// evaluated recording; `copy_to_array` or a file writer evaluates it. An input row that contains
// NaN or infinity gives a non-finite output row, and affects no other.
#pragma once

#include <string>
#include <vector>

#include "unmix/density.h"
#include "unmix/export.h"
#include "unmix/matrix.h"
#include "unmix/recording.h"

namespace UNMIX_EXPORT unmix {

/// sources = unmixing (x - mean), and x = mixing sources + mean + the residual of the reduction.
struct Model {
  /// One name for each channel; empty strings if the data had none.
  std::vector<std::string> channels{};
  Vector mean{};
  Matrix unmixing{};  ///< components x channels
  Matrix mixing{};    ///< channels x components
  /// The variance that each component contributes, summed over the channels.
  Vector explained_variance{};
  /// `explained_variance` as a fraction of the data's total variance.
  Vector explained_variance_ratio{};
  /// One for each source: learned, given, or else a standard sub- or super-Gaussian one.
  std::vector<Density> densities{};
  /// For a fit to files: each channel's unit, and the filters applied before the fit.
  std::vector<std::string> units{};
  Filters filters{};
  /// Whether the fit was to several files, each centred on its own mean.
  bool centred_per_file = false;

  [[nodiscard]] Index n_channels() const { return unmixing.cols(); }
  [[nodiscard]] Index n_components() const { return unmixing.rows(); }
};

/// The sources, named IC0, IC1 and so on.
RecordingPtr transform(const Model& model, RecordingPtr recording);

/// Mixes `sources` back into channels.
RecordingPtr inverse_transform(const Model& model, RecordingPtr sources);

/// Subtracts `components` from `recording`. The residual of a dimension reduction is preserved.
RecordingPtr remove(const Model& model, RecordingPtr recording,
                    const std::vector<Index>& components);

/// One channel: each sample's log-likelihood in nats, within the subspace that the model spans.
RecordingPtr log_likelihood(const Model& model, RecordingPtr recording);

}  // namespace unmix
