// Linear combinations of the data, as the input of the autocorrelation estimates. Each series
// borrows all of its arguments.
#pragma once

#include "backends/backend.h"
#include "backends/samples.h"
#include "measures/autocorrelation.h"

namespace unmix {

TimeSeries make_time_series(const Backend& backend, const Matrix& weights, ThreadPool& thread_pool);
TimeSeries make_time_series(const Samples& samples, const Matrix& weights, ThreadPool& thread_pool);

}  // namespace unmix
