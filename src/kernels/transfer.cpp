// Most loops here are scalar code that the compiler vectorises for each instruction set.
#include "kernels/transfer.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <type_traits>

#include "kernels/targets.h"
#include "kernels/value_types.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/transfer.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace unmix::kernels::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Transposes kSide x kSide values. Each round de-interleaves even and odd elements, which rotates
/// their index bits by one, until the row and column bits are swapped.
template <Index kSide, class T>
HWY_INLINE void transpose_square(const T* in, Index in_stride, T* out, Index out_stride) {
  const hn::CappedTag<T, kSide> d;
  hn::Vec<decltype(d)> rows[kSide];
  UNMIX_UNROLL for (Index r = 0; r < kSide; ++r) rows[r] = hn::LoadU(d, in + r * in_stride);
#if HWY_TARGET != HWY_SCALAR
  if constexpr (kSide > 1) {
    UNMIX_UNROLL for (Index round = 1; round < kSide; round *= 2) {
      hn::Vec<decltype(d)> sorted[kSide];
      UNMIX_UNROLL for (Index r = 0; r < kSide / 2; ++r) {
        sorted[r] = hn::ConcatEven(d, rows[2 * r + 1], rows[2 * r]);
        sorted[r + kSide / 2] = hn::ConcatOdd(d, rows[2 * r + 1], rows[2 * r]);
      }
      UNMIX_UNROLL for (Index r = 0; r < kSide; ++r) rows[r] = sorted[r];
    }
  }
#endif
  UNMIX_UNROLL for (Index r = 0; r < kSide; ++r) hn::StoreU(rows[r], d, out + r * out_stride);
}

/// Transposes between `samples` (one sample per row) and `channels` (one channel per row), writing
/// to the non-const one. Uses the largest square blocks that fit; the last block in each direction
/// overlaps the previous one.
template <Index kSide, class S, class C>
void transpose_by_squares(Rows<S> samples, Rows<C> channels) {
  if constexpr (kSide > 1) {
    if (std::min(samples.n_rows, channels.n_rows) < kSide) {
      return transpose_by_squares<kSide / 2>(samples, channels);
    }
  }
  // `samples` is usually not cached, and the hardware prefetcher does not predict this access
  // pattern.
  constexpr Index kPrefetchBytes = 16384;
  const Index n_prefetched =
      std::max<Index>(16, kPrefetchBytes / Index{sizeof(S)} / (channels.n_rows + 1));
  for (Index start = 0; start < samples.n_rows; start += kSide) {
    const Index t = std::min(start, samples.n_rows - kSide);
    for (Index next = 0; next < channels.n_rows; next += kSide) {
      const Index channel = std::min(next, channels.n_rows - kSide);
      S* block_start = samples.row(t) + channel;
      UNMIX_UNROLL for (Index r = 0; r < kSide; ++r) {
        __builtin_prefetch(block_start + (r + n_prefetched) * samples.stride, 0, 2);
      }
      if constexpr (std::is_const_v<S>) {
        transpose_square<kSide>(block_start, samples.stride, channels.row(channel) + t,
                                channels.stride);
      } else {
        transpose_square<kSide>(channels.row(channel) + t, channels.stride, block_start,
                                samples.stride);
      }
    }
  }
}

/// The same for contiguous samples of kWidth channels.
template <Index kWidth, class S, class C>
void transpose_narrow(Rows<S> samples, Rows<C> channels) {
  for (Index t = 0; t < samples.n_rows; ++t) {
    for (Index k = 0; k < kWidth; ++k) {
      if constexpr (std::is_const_v<S>) {
        channels.row(k)[t] = samples.data[t * kWidth + k];
      } else {
        samples.data[t * kWidth + k] = channels.row(k)[t];
      }
    }
  }
}

template <class S, class C>
void transpose_samples(Rows<S> samples, Rows<C> channels) {
  if (samples.stride == 2 && samples.n_columns == 2) return transpose_narrow<2>(samples, channels);
  if (samples.stride == 3 && samples.n_columns == 3) return transpose_narrow<3>(samples, channels);
  constexpr Index kLanes = hn::MaxLanes(hn::ScalableTag<std::remove_const_t<S>>{});
  transpose_by_squares<kLanes>(samples, channels);
}

/// Values of any alignment, with strides in bytes.
struct StridedBytes {
  const std::byte* data;
  Index row_stride;
  Index column_stride;
};

template <class From, class To>
HWY_INLINE void convert_sequence(const std::byte* from, Index stride, To* to, Index count) {
  for (Index k = 0; k < count; ++k) {
    From value;
    std::memcpy(&value, from + k * stride, sizeof value);
    to[k] = static_cast<To>(value);
  }
}

template <class From, class To>
HWY_NOINLINE void convert_values(StridedBytes in, Rows<To> out) {
  if (in.row_stride == out.n_columns * in.column_stride && out.stride == out.n_columns) {
    out = {out.data, 1, out.n_rows * out.n_columns, 0};  // Both are contiguous: use one row.
  }
  for (Index row = 0; row < out.n_rows; ++row) {
    const std::byte* from = in.data + row * in.row_stride;
    if (in.column_stride != sizeof(From)) {
      convert_sequence<From>(from, in.column_stride, out.row(row), out.n_columns);
      continue;
    }
    // The hardware prefetcher does not predict the jump to the next row.
    const Index n_prefetched = row + 1 < out.n_rows ? out.n_columns * Index{sizeof(From)} : 0;
    for (Index k = 0; k < n_prefetched; k += 64) __builtin_prefetch(from + in.row_stride + k);
    convert_sequence<From>(from, sizeof(From), out.row(row), out.n_columns);
  }
}

/// Reads the array in memory order. Interleaved values that need conversion are converted in blocks
/// that stay in the L1 cache until they are transposed.
template <class T>
void read_tile(const std::byte* data, const ArrayLayout& layout,
               void (*convert_values)(StridedBytes, Rows<T>), Rows<T> tile) {
  if (tile.n_rows <= 1 || std::abs(layout.sample_stride) <= std::abs(layout.channel_stride)) {
    return convert_values({data, layout.channel_stride, layout.sample_stride}, tile);
  }
  if (is_aligned_array_of<T>(data, layout) && layout.channel_stride == sizeof(T)) {
    return transpose_samples(Rows<const T>{reinterpret_cast<const T*>(data), tile.n_columns,
                                           tile.n_rows, layout.sample_stride / Index{sizeof(T)}},
                             tile);
  }
  constexpr Index kMinLength = 16;
  alignas(64) std::array<T, 16384 / sizeof(T)> buffer;
  const Index width = std::min(tile.n_rows, std::ssize(buffer) / kMinLength);
  const Index length = std::ssize(buffer) / width / kMinLength * kMinLength;
  for (Index t = 0; t < tile.n_columns; t += length) {
    for (Index channel = 0; channel < tile.n_rows; channel += width) {
      const Rows<T> output_block = tile.rows(channel, std::min(width, tile.n_rows - channel))
                                       .slice_columns(t, std::min(length, tile.n_columns - t));
      const Rows<T> converted{buffer.data(), output_block.n_columns, output_block.n_rows,
                              output_block.n_rows};
      convert_values({data + t * layout.sample_stride + channel * layout.channel_stride,
                      layout.sample_stride, layout.channel_stride},
                     converted);
      transpose_samples(Rows<const T>(converted), output_block);
    }
  }
}

template <class T>
void add_to_rows(Rows<const T> in, const T* offsets, Rows<T> out) {
  for (Index row = 0; row < in.n_rows; ++row) {
    const T offset = offsets[row];
    for (Index t = 0; t < in.n_columns; ++t) out.row(row)[t] = in.row(row)[t] + offset;
  }
}

template <class T>
void subtract_rows(Rows<T> values, Rows<const T> subtrahend) {
  for (Index row = 0; row < values.n_rows; ++row) {
    for (Index t = 0; t < values.n_columns; ++t) values.row(row)[t] -= subtrahend.row(row)[t];
  }
}

// Highway 1.0 dispatches functions, not templates.
void read_array_f64(const std::byte* data, const ArrayLayout& layout, Rows<double> tile) {
  read_tile(data, layout,
            visit_value_type(layout.type, []<class T>(T) { return &convert_values<T, double>; }),
            tile);
}
void read_array_f32(const std::byte* data, const ArrayLayout& layout, Rows<float> tile) {
  read_tile(data, layout, convert_values<float, float>, tile);
}
void write_samples_f64(Rows<const double> in, Rows<double> out) { transpose_samples(out, in); }
void write_samples_f32(Rows<const float> in, Rows<float> out) { transpose_samples(out, in); }
void add_offsets_f64(Rows<const double> in, const double* offsets, Rows<double> out) {
  add_to_rows(in, offsets, out);
}
void add_offsets_f32(Rows<const float> in, const float* offsets, Rows<float> out) {
  add_to_rows(in, offsets, out);
}
void subtract_rows_f64(Rows<double> values, Rows<const double> subtrahend) {
  subtract_rows(values, subtrahend);
}
void subtract_rows_f32(Rows<float> values, Rows<const float> subtrahend) {
  subtract_rows(values, subtrahend);
}

}  // namespace unmix::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace unmix::kernels {

HWY_EXPORT(read_array_f64);
HWY_EXPORT(read_array_f32);
HWY_EXPORT(write_samples_f64);
HWY_EXPORT(write_samples_f32);
HWY_EXPORT(add_offsets_f64);
HWY_EXPORT(add_offsets_f32);
HWY_EXPORT(subtract_rows_f64);
HWY_EXPORT(subtract_rows_f32);

void read_array(const void* data, const ArrayLayout& layout, Index first, Rows<double> tile) {
  const auto* start = static_cast<const std::byte*>(data) + first * layout.sample_stride;
  HWY_DYNAMIC_DISPATCH(read_array_f64)(start, layout, tile);
}
void read_array(const void* data, const ArrayLayout& layout, Index first, Rows<float> tile) {
  const auto* start = static_cast<const std::byte*>(data) + first * layout.sample_stride;
  HWY_DYNAMIC_DISPATCH(read_array_f32)(start, layout, tile);
}
void write_samples(Rows<const double> in, Rows<double> out) {
  HWY_DYNAMIC_DISPATCH(write_samples_f64)(in, out);
}
void write_samples(Rows<const float> in, Rows<float> out) {
  HWY_DYNAMIC_DISPATCH(write_samples_f32)(in, out);
}
void add_offsets(Rows<const double> in, const double* offsets, Rows<double> out) {
  HWY_DYNAMIC_DISPATCH(add_offsets_f64)(in, offsets, out);
}
void add_offsets(Rows<const float> in, const float* offsets, Rows<float> out) {
  HWY_DYNAMIC_DISPATCH(add_offsets_f32)(in, offsets, out);
}
void subtract_values(Rows<double> values, Rows<const double> subtrahend) {
  HWY_DYNAMIC_DISPATCH(subtract_rows_f64)(values, subtrahend);
}
void subtract_values(Rows<float> values, Rows<const float> subtrahend) {
  HWY_DYNAMIC_DISPATCH(subtract_rows_f32)(values, subtrahend);
}

}  // namespace unmix::kernels
#endif
