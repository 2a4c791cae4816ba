// exp and log for kernels. The float versions omit special cases that can't occur in kernels, which
// halves their cost; their error is about one rounding error. Highway includes this file once for
// each target, hence the toggled guard.
#if defined(UNMIX_KERNELS_MATH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef UNMIX_KERNELS_MATH_INL_H
#undef UNMIX_KERNELS_MATH_INL_H
#else
#define UNMIX_KERNELS_MATH_INL_H
#endif

#ifndef UNMIX_SCALAR_FORMULAS  // Otherwise scalar_ops.h replaces Highway.
#include "kernels/targets.h"
// Must be included first.
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>
#endif

#include <numbers>
#include <type_traits>

HWY_BEFORE_NAMESPACE();
namespace unmix::kernels::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class D>
HWY_INLINE hn::Vec<D> broadcast_value(D d, double value) {
  return hn::Set(d, static_cast<hn::TFromD<D>>(value));
}

template <class D>
HWY_INLINE double sum_lanes(D d, hn::Vec<D> v) {
  return hn::GetLane(hn::SumOfLanes(d, v));
}

/// Evaluates a polynomial whose coefficients are given lowest power first. Summing terms in pairs
/// halves the dependency chain.
template <class D, class... Higher>
HWY_INLINE hn::Vec<D> evaluate_polynomial(D d, hn::Vec<D> x, double constant, double linear,
                                          Higher... higher) {
  const auto pair = hn::MulAdd(broadcast_value(d, linear), x, broadcast_value(d, constant));
  if constexpr (sizeof...(higher) == 0) {
    return pair;
  } else {
    return hn::MulAdd(evaluate_polynomial(d, x, higher...), hn::Mul(x, x), pair);
  }
}

/// Adding this to a much smaller number leaves the nearest integer in the low bits of the sum.
template <class D>
constexpr double kRoundingBias = sizeof(hn::TFromD<D>) == 4 ? 0x1.8p23 : 0x1.8p52;

/// Rounds `x` to an integer in the low bits. Faster than a conversion, which handles overflow.
template <class D>
HWY_INLINE auto round_to_low_bits(D d, hn::Vec<D> x) {
  return hn::BitCast(hn::RebindToSigned<D>(), hn::Add(x, broadcast_value(d, kRoundingBias<D>)));
}

/// 2^x for x < 127. Clamps `x` to at least -60, so that products never become subnormal.
template <class D>
HWY_INLINE hn::Vec<D> compute_exp2(D d, hn::Vec<D> x) {
  x = hn::Max(x, broadcast_value(d, -60));
  if constexpr (std::is_same_v<hn::TFromD<D>, double>) {
    return hn::Exp(d, hn::Mul(x, broadcast_value(d, std::numbers::ln2)));
  } else {
    const hn::RebindToSigned<D> integers;
    const auto nearest = round_to_low_bits(d, x);
    const auto fraction =
        hn::Sub(x, hn::Sub(hn::BitCast(d, nearest), broadcast_value(d, kRoundingBias<D>)));
    const auto mantissa =
        evaluate_polynomial(d, fraction, 1, 0.693146978, 0.240222421, 0.0555073374, 0.00967151266,
                            0.00132647269);  // Minimax on [-1/2, 1/2].
    const auto exponent = hn::ShiftLeft<23>(nearest);
    return hn::BitCast(d, hn::Add(hn::BitCast(integers, mantissa), exponent));
  }
}

/// log x for positive, normal x.
template <class D>
HWY_INLINE hn::Vec<D> compute_log(D d, hn::Vec<D> x) {
  if constexpr (std::is_same_v<hn::TFromD<D>, double>) {
    return hn::Log(d, x);
  } else {
    const hn::RebindToSigned<D> integers;
    const auto bits = hn::BitCast(integers, x);
    const auto sqrt_half = hn::BitCast(integers, broadcast_value(d, std::numbers::sqrt2 / 2));
    const auto exponent = hn::ShiftRight<23>(hn::Sub(bits, sqrt_half));
    const auto mantissa = hn::BitCast(d, hn::Sub(bits, hn::ShiftLeft<23>(exponent)));
    const auto excess = hn::Sub(mantissa, broadcast_value(d, 1));
    // Minimax for log(1 + excess) with the mantissa between sqrt(1/2) and sqrt(2).
    const auto ratio =
        evaluate_polynomial(d, excess, 0.999999814, -0.500006674, 0.33336182, -0.249593438,
                            0.198730469, -0.173334664, 0.164199869, -0.101022295);
    return hn::MulAdd(hn::ConvertTo(d, exponent), broadcast_value(d, std::numbers::ln2),
                      hn::Mul(ratio, excess));
  }
}

}  // namespace unmix::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
