#pragma once

#include "solvers/solvers.h"

namespace unmix {

/// Converts `solution`, in whitened coordinates, to a result: the model in canonical form, the
/// diagnostics and the findings. `order`, if given, receives each component's row in `solution`.
Result build_result(const WhitenedData& data, Solution solution, Summary summary,
                    const Options& options, ThreadPool& thread_pool,
                    std::vector<Index>* order = nullptr);

}  // namespace unmix
