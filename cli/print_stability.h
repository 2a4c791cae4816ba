// The stability and interference output of `unmix fit`.
#pragma once

#include "console.h"
#include "unmix/fit.h"

namespace unmix::cli {

/// Prints the stability runs and the sweep of `result`, if present.
void print_stability(const Result& result, Console& console);

/// `interference` is the result of `expected_interference`.
void print_interference(const Matrix& interference, Console& console);

}  // namespace unmix::cli
