#pragma once

#include "core/thread_pool.h"
#include "unmix/fit.h"

namespace unmix {

/// `expected_interference`, computed from a sample of the sources (one per row) instead of the
/// recording.
Matrix estimate_interference_from_sample(const Result& result, const Matrix& sources,
                                         ThreadPool& thread_pool);

}  // namespace unmix
