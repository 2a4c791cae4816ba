// A scalar implementation of the Highway operations that the formulas use. Include it before
// formulas-inl.h, in a file without Highway, to compile them for a GPU thread or a scalar loop.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

#define UNMIX_SCALAR_FORMULAS
#define HWY_NAMESPACE scalar
#define HWY_BEFORE_NAMESPACE() static_assert(true)
#define HWY_AFTER_NAMESPACE() static_assert(true)
#ifdef __CUDACC__
#define HWY_INLINE __device__ inline
#else
#define HWY_INLINE inline
#endif

// clang-format off
namespace hwy::scalar {

template <class T> struct Tag { using Value = T; };
template <class D> using TFromD = typename D::Value;
template <class D> using Vec = TFromD<D>;
template <class D>
using RebindToSigned = Tag<std::conditional_t<sizeof(Vec<D>) == 4, std::int32_t, std::int64_t>>;
template <class D> constexpr int MaxLanes(D) { return 1; }

template <class D> HWY_INLINE Vec<D> Set(D, Vec<D> x) { return x; }
template <class D> HWY_INLINE Vec<D> Zero(D) { return 0; }
template <class D, class T> HWY_INLINE Vec<D> ConvertTo(D, T x) { return static_cast<Vec<D>>(x); }
template <class D, class T> HWY_INLINE Vec<D> BitCast(D, T x) {
  Vec<D> result;
  static_assert(sizeof result == sizeof x);
  memcpy(&result, &x, sizeof x);
  return result;
}

template <class T> HWY_INLINE T Add(T a, T b) { return a + b; }
template <class T> HWY_INLINE T Sub(T a, T b) { return a - b; }
template <class T> HWY_INLINE T Mul(T a, T b) { return a * b; }
template <class T> HWY_INLINE T Div(T a, T b) { return a / b; }
template <class T> HWY_INLINE T MulAdd(T a, T b, T c) { return a * b + c; }
template <class T> HWY_INLINE T MulSub(T a, T b, T c) { return a * b - c; }
template <class T> HWY_INLINE T NegMulAdd(T a, T b, T c) { return c - a * b; }
template <class T> HWY_INLINE T Min(T a, T b) { return a < b ? a : b; }
template <class T> HWY_INLINE T Max(T a, T b) { return a > b ? a : b; }
template <class T> HWY_INLINE T Abs(T x) { return std::fabs(x); }
template <class T> HWY_INLINE T Floor(T x) { return std::floor(x); }
template <class T> HWY_INLINE T Sqrt(T x) { return std::sqrt(x); }
template <class T> HWY_INLINE T CopySign(T size, T sign) { return std::copysign(size, sign); }
template <class D> HWY_INLINE double Exp(D, double x) { return std::exp(x); }
template <class D> HWY_INLINE double Log(D, double x) { return std::log(x); }

template <class T> HWY_INLINE T And(T a, T b) { return a & b; }
template <int kBits, class T> HWY_INLINE T ShiftLeft(T x) { return x << kBits; }
template <int kBits, class T> HWY_INLINE T ShiftRight(T x) { return x >> kBits; }
template <class T> HWY_INLINE bool Eq(T a, T b) { return a == b; }
template <class T> HWY_INLINE T IfThenElseZero(bool holds, T yes) { return holds ? yes : 0; }
template <class D, class T, class I> HWY_INLINE T GatherIndex(D, const T* table, I index) {
  return table[index];
}

// Only declared: they appear in branches that are discarded for one lane.
template <class... T> void GetLane(T...);
template <class... T> void SumOfLanes(T...);
template <class... T> void LoadU(T...);
template <class... T> void TableLookupLanes(T...);
template <class... T> void IndicesFromVec(T...);
template <class... T> void RebindMask(T...);
template <class... T> void IfThenElse(T...);
template <class... T> void TestBit(T...);

}  // namespace hwy::scalar
// clang-format on
