#pragma once

#include <span>

namespace unmix::kernels {

/// Sorts `values`, which must not contain NaN, in ascending order, with SIMD.
void sort_values(std::span<double> values);
void sort_values(std::span<float> values);

}  // namespace unmix::kernels
