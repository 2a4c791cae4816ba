
#include <algorithm>
#include <format>
#include <map>

#include "linalg/linalg.h"
#include "unmix/stability.h"

namespace unmix {
namespace {

/// Maps each channel name to its index. Empty unless all names are non-empty and unique.
std::map<std::string_view, Index> index_channels_by_name(const Model& model) {
  std::map<std::string_view, Index> positions;
  for (const std::string& name : model.channels) {
    if (name.empty() || !positions.emplace(name, std::ssize(positions)).second) return {};
  }
  return positions;
}

/// For each channel of `first`, its index in `second`.
std::vector<Index> align_channels(const Model& first, const Model& second) {
  if (first.n_channels() != second.n_channels()) {
    throw InputError(std::format(
        "models of {} and {} channels can't be matched: fit both to their common channels",
        first.n_channels(), second.n_channels()));
  }
  const auto indices = index_channels_by_name(second);
  const bool by_name = !indices.empty() && !index_channels_by_name(first).empty();
  std::vector<Index> aligned(first.n_channels());
  for (Index channel = 0; channel < first.n_channels(); ++channel) {
    if (by_name && !indices.contains(first.channels[channel])) {
      throw InputError(std::format("channel '{}' of the first model is not in the second",
                                   first.channels[channel]));
    }
    aligned[channel] = by_name ? indices.at(first.channels[channel]) : channel;
  }
  return aligned;
}

Matrix normalise_rows(Matrix matrix) {
  for (auto row : matrix.rowwise()) row.stableNormalize();
  return matrix;
}

/// If the data is a mixture of one model's sources, the other model's unmixing gives linear
/// combinations of them, whose weights are the correlations. Returns the geometric mean over both
/// directions, which is small for a component that only one model spans.
Matrix compute_source_correlations(const Model& first, const Matrix& unmixing,
                                   const Matrix& mixing) {
  const Matrix forwards = normalise_rows(compute_product(first.unmixing, mixing));
  const Matrix backwards = normalise_rows(compute_product(unmixing, first.mixing)).transpose();
  return forwards.cwiseProduct(backwards).cwiseMax(0).cwiseSqrt().cwiseProduct(
      forwards.cwiseSign());
}

}  // namespace

std::vector<Match> match_components(const Model& first, const Model& second, MatchBy by) {
  const std::vector<Index> channels = align_channels(first, second);
  const Matrix mixing = second.mixing(channels, Eigen::indexing::all);
  const Matrix sources =
      compute_source_correlations(first, second.unmixing(Eigen::indexing::all, channels), mixing);
  const Matrix patterns = compute_product_transposed(normalise_rows(first.mixing.transpose()),
                                                     normalise_rows(mixing.transpose()));
  // Zero columns absorb the unmatched components.
  Matrix costs = Matrix::Zero(sources.rows(), std::max(sources.rows(), sources.cols()));
  costs.leftCols(sources.cols()) = -(by == MatchBy::sources ? sources : patterns).cwiseAbs();
  const std::vector<Index> assignment = solve_assignment(costs);
  std::vector<Match> matches;
  for (Index first_index = 0; first_index < sources.rows(); ++first_index) {
    const Index second_index = assignment[first_index];
    if (second_index >= sources.cols()) continue;
    matches.push_back({first_index, second_index, sources(first_index, second_index),
                       patterns(first_index, second_index)});
  }
  return matches;
}

}  // namespace unmix
