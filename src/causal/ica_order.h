#pragma once

#include "causal/table.h"
#include "unmix/causal.h"

namespace unmix::causal {

/// FastICA's unmixing matrix, in the units of the data. Adds a finding if it did not converge.
Matrix unmix_table(const Table& table, const CausalOptions& options,
                   std::vector<Finding>& findings);

/// The order in which an unmixing matrix is closest to triangular (Shimizu et al. 2006).
Variables compute_ica_order(const Matrix& unmixing);

}  // namespace unmix::causal
