// The columns of a table that a causal graph needs.
#include <algorithm>
#include <cmath>

#include "io/channel_matching.h"
#include "io/table/table.h"
#include "pipeline/channel_moments.h"
#include "unmix/workflow.h"

namespace unmix {
namespace {

/// The probability that a column which is independent of all variables is included.
constexpr double kFalseInclusionRate = 0.001;
/// Above this correlation, a column duplicates a variable in other units, as two time columns do.
constexpr double kDuplicateCorrelation = 0.9999;

bool is_needed(const Dataset& dataset, std::vector<Index> columns, Index candidate,
               const Execution& execution) {
  const Channel& channel = dataset.get_channels()[candidate];
  if (has_names(dataset.get_channels()) && table::is_identifier_name(channel.name)) return false;
  columns.push_back(candidate);
  const RecordingPtr values = dataset.get_recording(columns);
  std::vector<ChannelMoments> moments = compute_channel_moments(*values, {}, execution);
  if (moments.back().variance == 0) return false;
  moments.pop_back();
  double max_correlation = 0;
  for (const ChannelMoments& variable : moments) {
    max_correlation = std::max(max_correlation, std::abs(variable.correlation));
  }
  if (max_correlation > kDuplicateCorrelation) return false;
  // The reader classified it as time only because it increases uniformly, as a dose can.
  if (channel.type == ChannelType::time && !channel.name.empty() &&
      !table::is_time_name(channel.name)) {
    return true;
  }
  const double p_value =
      std::erfc(max_correlation * std::sqrt(static_cast<double>(values->n_samples()) / 2));
  return p_value * static_cast<double>(moments.size()) < kFalseInclusionRate;
}

}  // namespace

std::vector<Index> select_causal_variables(const Dataset& dataset,
                                           const ChannelSelection& selection,
                                           const Execution& execution) {
  std::vector<Index> variables = dataset.select_channels(selection);
  if (!selection.include.empty() || dataset.get_format() != ".csv") return variables;
  const std::vector<Index> excluded = selection.exclude.empty()
                                          ? std::vector<Index>{}
                                          : dataset.select_channels({.include = selection.exclude});
  // In reverse order, because of two duplicates the first is more likely the time column.
  for (Index column = std::ssize(dataset.get_channels()) - 1; column >= 0; --column) {
    if (is_signal(dataset.get_channels()[column]) || std::ranges::binary_search(excluded, column)) {
      continue;
    }
    if (is_needed(dataset, variables, column, execution)) variables.push_back(column);
  }
  std::ranges::sort(variables);
  return variables;
}

}  // namespace unmix
