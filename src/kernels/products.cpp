#include "kernels/products.h"

#include <algorithm>
#include <cstdlib>
#include <type_traits>

#include "kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/products.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace unmix::kernels::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Block sizes are chosen so that the accumulators use 24 of 32 registers, or 12 of 16.
constexpr bool kHas32Registers = HWY_ARCH_ARM_A64 || HWY_MAX_BYTES >= 64;
constexpr int kMultiplyRows = 6;
constexpr int kMultiplyVectors = kHas32Registers ? 4 : 2;
constexpr int kCachedRows = kHas32Registers ? kRowGroup : kRowGroup / 2;
constexpr int kStreamedRows = 4;

/// The input and output pointers of one block of a product.
template <class T>
struct Block {
  const T* in;
  Index in_stride;
  T* out;
  Index out_stride;
  const T* prefetch_address;  ///< Has the stride `in_stride`.
};

/// kRows output rows of kVectors vectors. Each weight is broadcast against vectors of samples.
template <int kRows, int kVectors, class T>
HWY_INLINE void multiply_block(Rows<const T> weights, const Block<T> block) {
  const hn::ScalableTag<T> d;
  const auto lanes = static_cast<Index>(hn::Lanes(d));
  hn::Vec<decltype(d)> sums[kRows][kVectors];
  UNMIX_UNROLL for (auto& row : sums) { UNMIX_UNROLL for (auto& sum : row) sum = hn::Zero(d); }
  for (Index k = 0; k < weights.n_columns; ++k) {
    hn::Vec<decltype(d)> samples[kVectors];
    UNMIX_UNROLL for (int v = 0; v < kVectors; ++v) {
      samples[v] = hn::LoadU(d, block.in + k * block.in_stride + v * lanes);
    }
    __builtin_prefetch(block.prefetch_address + k * block.in_stride, 0, 2);
    UNMIX_UNROLL for (int r = 0; r < kRows; ++r) {
      const auto weight = hn::Set(d, weights.row(r)[k]);
      UNMIX_UNROLL for (int v = 0; v < kVectors; ++v) {
        sums[r][v] = hn::MulAdd(weight, samples[v], sums[r][v]);
      }
    }
  }
  UNMIX_UNROLL for (int r = 0; r < kRows; ++r) {
    UNMIX_UNROLL for (int v = 0; v < kVectors; ++v) {
      hn::StoreU(sums[r][v], d, block.out + r * block.out_stride + v * lanes);
    }
  }
}

/// The first `width` columns of one panel, for at most kRows rows.
template <int kRows, class T>
HWY_INLINE void multiply_rows(Rows<const T> weights, Block<T> block, Index width) {
  constexpr Index kStep = kMultiplyVectors * hn::MaxLanes(hn::ScalableTag<T>{});
  if (weights.n_rows == kRows) {
    for (; width > kStep / 2; width -= kStep, block.in += kStep, block.out += kStep) {
      multiply_block<kRows, kMultiplyVectors>(weights, block);
    }
    if (width > 0) multiply_block<kRows, kMultiplyVectors / 2>(weights, block);
  } else if constexpr (kRows > 1) {
    multiply_rows<kRows - 1>(weights, block, width);
  }
}

template <class T>
void multiply_panels(Rows<const T> weights, Panels<const T> in, Panels<T> out,
                     MatrixStructure shape, Index n_columns) {
  constexpr Index kValuesPerCacheLine = 64 / sizeof(T);
  for (Index panel = 0; panel < in.n_panels; ++panel) {
    for (Index row = 0, line = 0; row < weights.n_rows;
         row += kMultiplyRows, line += kValuesPerCacheLine) {
      const Index n_rows = std::min<Index>(kMultiplyRows, weights.n_rows - row);
      const Index depth = shape == MatrixStructure::full ? in.n_rows : row + n_rows;
      // Each of the first row groups prefetches one cache line of every row of the next panel.
      const T* prefetch_address = line < kPanel ? in.at(0, panel + 1) + line : in.at(0, panel);
      multiply_rows<kMultiplyRows, T>(
          weights.rows(row, n_rows).slice_columns(0, depth),
          {in.at(0, panel), in.row_stride, out.at(row, panel), out.row_stride, prefetch_address},
          std::min(kPanel, n_columns - panel * kPanel));
    }
  }
}

#if HWY_TARGET != HWY_SCALAR
/// Adds the 128-bit blocks of a vector together.
template <class D>
HWY_INLINE auto fold_blocks(D d, hn::Vec<D> v) {
  if constexpr (sizeof v > 16) {
    const hn::Half<D> half;
    return fold_blocks(half, hn::Add(hn::LowerHalf(half, v), hn::UpperHalf(half, v)));
  } else {
    (void)d;
    return v;
  }
}

/// Returns partial sums of `a` in half of the lanes and of `b` in the others, interleaved in units
/// of type `Unit`.
template <class Unit, class D>
HWY_INLINE hn::Vec<D> merge_sums(D d, hn::Vec<D> a, hn::Vec<D> b) {
  const hn::Repartition<Unit, D> units;
  const auto first = hn::BitCast(units, a);
  const auto second = hn::BitCast(units, b);
  return hn::Add(hn::BitCast(d, hn::InterleaveLower(units, first, second)),
                 hn::BitCast(d, hn::InterleaveUpper(units, first, second)));
}
#endif

/// Adds the lanes of each of four vectors to one of `totals`, sharing the shuffles among them.
template <class D>
HWY_INLINE void add_lane_sums(D d, const hn::Vec<D> (&v)[kStreamedRows], double* totals) {
#if HWY_TARGET == HWY_SCALAR
  (void)d;
  for (int k = 0; k < kStreamedRows; ++k) totals[k] += hn::GetLane(v[k]);
#else
  using T = hn::TFromD<D>;
  const hn::Full128<T> block;
  const auto first = merge_sums<T>(d, v[0], v[1]);
  const auto second = merge_sums<T>(d, v[2], v[3]);
  T sums[kStreamedRows];
  if constexpr (std::is_same_v<T, float>) {
    hn::StoreU(fold_blocks(d, merge_sums<double>(d, first, second)), block, sums);
  } else {
    hn::StoreU(fold_blocks(d, first), block, sums);
    hn::StoreU(fold_blocks(d, second), block, sums + 2);
  }
  UNMIX_UNROLL for (int k = 0; k < kStreamedRows; ++k) totals[k] += sums[k];
#endif
}

/// Adds to `totals` the dot products of kRows rows of `a`, which stay in the L1 cache, with rows
/// `columns` of `b`.
template <int kRows, class T>
HWY_NOINLINE void add_strip(Panels<const T> a, Panels<const T> b, Range columns,
                            Rows<double> totals) {
  const hn::ScalableTag<T> d;
  const auto lanes = static_cast<Index>(hn::Lanes(d));
  for (Index column = columns.begin; column < columns.end; column += kStreamedRows) {
    const Index n_columns = std::min<Index>(kStreamedRows, columns.end - column);
    Index offsets[kStreamedRows];  // A short last block repeats its last row.
    UNMIX_UNROLL for (int c = 0; c < kStreamedRows; ++c) {
      offsets[c] = std::min<Index>(c, n_columns - 1) * b.row_stride;
    }
    hn::Vec<decltype(d)> sums[kRows][kStreamedRows];
    UNMIX_UNROLL for (auto& row : sums) { UNMIX_UNROLL for (auto& sum : row) sum = hn::Zero(d); }
    for (Index panel = 0; panel < a.n_panels; ++panel) {
      const T* cached_panel = a.at(0, panel);
      const T* streamed_panel = b.at(column, panel);
      _Pragma("GCC unroll 1") for (Index t = 0; t < kPanel; t += lanes) {
        hn::Vec<decltype(d)> cached[kRows];
        UNMIX_UNROLL for (int r = 0; r < kRows; ++r) {
          cached[r] = hn::LoadU(d, cached_panel + r * a.row_stride + t);
        }
        UNMIX_UNROLL for (int c = 0; c < kStreamedRows; ++c) {
          const auto streamed = hn::LoadU(d, streamed_panel + offsets[c] + t);
          UNMIX_UNROLL for (int r = 0; r < kRows; ++r) {
            sums[r][c] = hn::MulAdd(cached[r], streamed, sums[r][c]);
          }
        }
      }
    }
    UNMIX_UNROLL for (int r = 0; r < kRows; ++r) {
      double* row = totals.row(r) + column;
      if (n_columns == kStreamedRows) {
        add_lane_sums(d, sums[r], row);
      } else {
        double padded[kStreamedRows] = {};
        add_lane_sums(d, sums[r], padded);
        for (Index c = 0; c < n_columns; ++c) row[c] += padded[c];
      }
    }
  }
}

template <int kRows, class T>
HWY_INLINE void add_rows(Panels<const T> a, Panels<const T> b, Range columns, Rows<double> totals) {
  if (totals.n_rows == kRows) {
    add_strip<kRows>(a, b, columns, totals);
  } else if constexpr (kRows > 1) {
    add_rows<kRows - 1>(a, b, columns, totals);
  }
}

template <class T>
void add_strips(Panels<const T> a, Panels<const T> b, Rows<double> sums, MatrixStructure shape) {
  constexpr Index kCachedBytes = Index{256} << 10;  // Of `b`: half of the smallest L2 cache.
  const Index row_bytes = std::max<Index>(b.n_panels, 1) * kPanel * Index{sizeof(T)};
  const Index n_cached = round_up(divide_up(kCachedBytes, row_bytes), kStreamedRows);
  for (Index first = 0; first < b.n_rows; first += n_cached) {
    for (Index row = 0; row < a.n_rows; row += kCachedRows) {
      const Index n_rows = std::min<Index>(kCachedRows, a.n_rows - row);
      Index end = std::min(first + n_cached, b.n_rows);
      if (shape == MatrixStructure::lower_triangular) {
        end = std::min(end, round_up(row + n_rows, kStreamedRows));
      }
      Panels<const T> cached = a;
      cached.data = a.at(row, 0);
      add_rows<kCachedRows>(cached, b, {first, end}, sums.rows(row, n_rows));
    }
  }
}

// Highway 1.0 dispatches functions, not templates.
void multiply_f32(Rows<const float> weights, Panels<const float> in, Panels<float> out,
                  MatrixStructure shape, Index n_columns) {
  multiply_panels(weights, in, out, shape, n_columns);
}
void multiply_f64(Rows<const double> weights, Panels<const double> in, Panels<double> out,
                  MatrixStructure shape, Index n_columns) {
  multiply_panels(weights, in, out, shape, n_columns);
}
void add_products_f32(Panels<const float> a, Panels<const float> b, Rows<double> sums,
                      MatrixStructure shape) {
  add_strips(a, b, sums, shape);
}
void add_products_f64(Panels<const double> a, Panels<const double> b, Rows<double> sums,
                      MatrixStructure shape) {
  add_strips(a, b, sums, shape);
}

const char* get_target_name() { return hwy::TargetName(HWY_TARGET); }

}  // namespace unmix::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace unmix::kernels {

namespace {

#if HWY_ARCH_X86
// UNMIX_NO_AVX512 disables the targets above AVX2, for bit-identical results across machines or for
// a benchmark.
[[maybe_unused]] const bool kIsLimitedToAvx2 = [] {
  if (std::getenv("UNMIX_NO_AVX512") == nullptr) return false;
  hwy::DisableTargets(HWY_AVX2 - 1);  // Better targets have lower bits.
  return true;
}();
#endif

}  // namespace

HWY_EXPORT(multiply_f32);
HWY_EXPORT(multiply_f64);
HWY_EXPORT(add_products_f32);
HWY_EXPORT(add_products_f64);
HWY_EXPORT(get_target_name);

void multiply_matrices(Rows<const float> weights, Panels<const float> in, Panels<float> out,
                       MatrixStructure shape, Index n_columns) {
  HWY_DYNAMIC_DISPATCH(multiply_f32)(weights, in, out, shape, n_columns);
}
void multiply_matrices(Rows<const double> weights, Panels<const double> in, Panels<double> out,
                       MatrixStructure shape, Index n_columns) {
  HWY_DYNAMIC_DISPATCH(multiply_f64)(weights, in, out, shape, n_columns);
}
void add_row_products(Panels<const float> a, Panels<const float> b, Rows<double> sums,
                      MatrixStructure shape) {
  HWY_DYNAMIC_DISPATCH(add_products_f32)(a, b, sums, shape);
}
void add_row_products(Panels<const double> a, Panels<const double> b, Rows<double> sums,
                      MatrixStructure shape) {
  HWY_DYNAMIC_DISPATCH(add_products_f64)(a, b, sums, shape);
}
const char* get_instruction_set() { return HWY_DYNAMIC_DISPATCH(get_target_name)(); }

}  // namespace unmix::kernels
#endif
