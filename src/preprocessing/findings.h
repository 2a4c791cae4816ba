// The message of each finding. Each function adds nothing if its condition does not apply.
#pragma once

#include "preprocessing/rank.h"
#include "unmix/fit.h"

namespace unmix {

/// `kind` is missing values, zero gaps or glitches.
void add_excluded_rows_finding(const Recording& recording, Finding::Kind kind,
                               const std::vector<Range>& rows, std::vector<Finding>& findings);
void add_constant_channels_finding(const Recording& recording, const Vector& variances,
                                   std::vector<Finding>& findings);
void add_rank_finding(const Recording& recording, const Subspace& subspace, Index rank,
                      std::vector<Finding>& findings);
void add_shape_findings(const Recording& recording, Index n_components,
                        std::vector<Finding>& findings);
/// Replaces an earlier finding of too few samples.
void add_sample_count_finding(Index sample_count, Index effective_count, Index component_count,
                              std::vector<Finding>& findings);
void add_saturation_finding(const Recording& recording, const std::vector<Index>& channels,
                            std::vector<Finding>& findings);

}  // namespace unmix
