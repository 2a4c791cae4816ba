// Copies between arrays and tiles. Unlike the other kernels, these need no padding and access no
// memory outside the given rows.
#pragma once

#include "unmix/recording.h"

namespace unmix::kernels {

/// Fills `tile`, one channel per row, with the samples of `data` from index `first` on. `data` may
/// be unaligned. A float32 `tile` requires float32 `data`.
void read_array(const void* data, const ArrayLayout& layout, Index first, Rows<double> tile);
void read_array(const void* data, const ArrayLayout& layout, Index first, Rows<float> tile);

/// Transposes `in`, one channel per row, to `out`, one sample per row.
void write_samples(Rows<const double> in, Rows<double> out);
void write_samples(Rows<const float> in, Rows<float> out);

/// Writes each row of `in`, plus its entry of `offsets`, to `out`, which may be `in` itself.
void add_offsets(Rows<const double> in, const double* offsets, Rows<double> out);
void add_offsets(Rows<const float> in, const float* offsets, Rows<float> out);

/// values -= subtrahend
void subtract_values(Rows<double> values, Rows<const double> subtrahend);
void subtract_values(Rows<float> values, Rows<const float> subtrahend);

}  // namespace unmix::kernels
