#include "preprocessing/findings.h"

#include <cmath>
#include <format>

#include "core/string_utils.h"
#include "preprocessing/tuning.h"
#include "recording/sample_subset.h"

namespace unmix {
namespace {

using FindingKind = Finding::Kind;

std::string format_channel_list(const Recording& recording, const std::vector<Index>& channels) {
  return format_list(channels, [&](Index channel) { return recording.describe_channel(channel); });
}

}  // namespace

void add_excluded_rows_finding(const Recording& recording, FindingKind kind,
                               const std::vector<Range>& rows, std::vector<Finding>& findings) {
  if (rows.empty()) return;
  const auto format_range = [&](const Range& range) {
    const std::string first = recording.describe_location(range.begin);
    return range.size() == 1
               ? first
               : std::format("{} to {}", first, recording.describe_location(range.end - 1));
  };
  std::string_view cause = "with a missing value";
  if (kind == FindingKind::zero_gaps) cause = "in gaps where every channel is zero";
  if (kind == FindingKind::bad_intervals) cause = "that the file marks as bad";
  if (kind == FindingKind::glitches) cause = "with a glitch, far outside the signal's range";
  findings.push_back({.kind = kind,
                      .message = std::format("The fit excludes {} {}: {}.",
                                             format_count(sum_range_sizes(rows), "sample"), cause,
                                             format_list(rows, format_range, 5)),
                      .samples = rows});
}

void add_constant_channels_finding(const Recording& recording, const Vector& variances,
                                   std::vector<Finding>& findings) {
  std::vector<Index> channels;
  for (Index channel = 0; channel < variances.size(); ++channel) {
    if (variances[channel] <= 0) channels.push_back(channel);
  }
  if (channels.empty()) return;
  findings.push_back(
      {.kind = FindingKind::constant_channels,
       .message =
           std::format("The fit leaves out what is constant, and reconstruction restores it: {}.",
                       format_channel_list(recording, channels)),
       .channels = channels});
}

void add_rank_finding(const Recording& recording, const Subspace& subspace, Index rank,
                      std::vector<Finding>& findings) {
  const std::string outcome = std::format("The data has rank {}, so the fit has at most {}.", rank,
                                          format_count(rank, "component"));
  const Index n_dependent = std::ssize(subspace.dependent_channels);
  if (subspace.has_average_reference) {
    findings.push_back(
        {.kind = FindingKind::average_reference,
         .message = "The channels sum to a constant, as after an average reference. " + outcome});
  } else if (n_dependent > 0 && (n_dependent < recording.n_channels() ||
                                 n_dependent <= tuning::kMaxListedDependentChannels)) {
    findings.push_back({.kind = FindingKind::dependent_channels,
                        .message = std::format(
                            "Some channels are linearly dependent, up to rounding error: {}. {}",
                            format_channel_list(recording, subspace.dependent_channels), outcome),
                        .channels = subspace.dependent_channels});
  } else {
    findings.push_back({.kind = FindingKind::low_rank,
                        .message = std::format("The {} channels are linearly dependent. {}",
                                               recording.n_channels(), outcome),
                        .channels = subspace.dependent_channels});
  }
}

void add_shape_findings(const Recording& recording, Index n_components,
                        std::vector<Finding>& findings) {
  const Index n_samples = recording.n_samples();
  if (recording.n_channels() > n_samples) {
    findings.push_back({.kind = FindingKind::looks_transposed,
                        .message = std::format(
                            "The input looks transposed: it has {} channels and only {} samples. "
                            "Each row should be one sample.",
                            recording.n_channels(), n_samples)});
  }
  add_sample_count_finding(n_samples, n_samples, n_components, findings);
}

void add_sample_count_finding(Index sample_count, Index effective_count, Index component_count,
                              std::vector<Finding>& findings) {
  if (component_count < 2 ||
      effective_count >= tuning::kMinSamplesPerWeight * component_count * component_count) {
    return;
  }
  std::erase_if(findings, [](const Finding& finding) {
    return finding.kind == FindingKind::too_few_samples;
  });
  const auto supported_count = static_cast<Index>(
      std::sqrt(static_cast<double>(effective_count) / tuning::kMinSamplesPerWeight));
  const std::string equivalent =
      effective_count < sample_count
          ? std::format("are autocorrelated, count as {} independent samples, and ",
                        effective_count)
          : "";
  findings.push_back(
      {.kind = FindingKind::too_few_samples,
       .message = std::format("{} samples are few for {} components: they {}support about {}. "
                              "Expect some components to be noise.",
                              sample_count, component_count, equivalent,
                              format_count(std::max<Index>(supported_count, 1), "component"))});
}

void add_saturation_finding(const Recording& recording, const std::vector<Index>& channels,
                            std::vector<Finding>& findings) {
  if (channels.empty()) return;
  findings.push_back(
      {.kind = FindingKind::saturated_channels,
       .message = std::format("Values are saturated (clipped) at the minimum or maximum of {}. The "
                              "mixture is not linear there, which limits the separation.",
                              format_channel_list(recording, channels)),
       .channels = channels});
}

}  // namespace unmix
