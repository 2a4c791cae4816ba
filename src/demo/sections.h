// The sections of the demo, in page order. Each runs its own experiment.
#pragma once

#include "demo/experiment.h"

namespace unmix::report {

Section make_stages_section(const Experiment& classic, const Result& result);
Section make_central_limit_section();
Section make_contrasts_section(const Experiment& classic);
/// Appends the score of each method to `scores`.
Section make_solvers_section(const Experiment& classic, const Execution& execution,
                             std::vector<DemoScore>& scores);

Section make_outlier_section(const Execution& execution);
Section make_zero_kurtosis_section(const Execution& execution);
Section make_gaussians_section(const Execution& execution);

}  // namespace unmix::report
