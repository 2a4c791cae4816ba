#pragma once

#include "unmix/measures.h"

namespace unmix {

class ThreadPool;

/// Computes `Measurements::channels` for finite in-memory signals, one per row.
std::vector<Measure> compute_channel_measures(const Matrix& signals, ThreadPool& thread_pool);

}  // namespace unmix
