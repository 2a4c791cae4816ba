#pragma once

#include "optimization/problem.h"

namespace unmix {

struct GaussianityAnalysis {
  Diagnostics diagnostics;
  std::vector<bool> is_super_gaussian;
};

/// Measures the non-Gaussianity of the sources of `unmixing`, which have unit variance.
/// `effective_counts` has one entry per source, or is empty for independent samples.
GaussianityAnalysis analyse_gaussianity(Problem& problem, const Matrix& unmixing,
                                        const Vector& effective_counts);

/// Like `analyse_gaussianity`, but uses only `subsample`.
GaussianityAnalysis analyse_subsample_gaussianity(Subsample& subsample, const Matrix& unmixing,
                                                  const Vector& effective_counts = {});

}  // namespace unmix
