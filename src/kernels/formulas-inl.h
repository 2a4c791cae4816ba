// One formula for each kind of nonlinearity: G, G' and G'' of a SIMD vector or, with scalar_ops.h,
// of a GPU thread's scalar. Highway includes this file once for each target, hence the toggled
// guard.
#if defined(UNMIX_KERNELS_FORMULAS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef UNMIX_KERNELS_FORMULAS_INL_H
#undef UNMIX_KERNELS_FORMULAS_INL_H
#else
#define UNMIX_KERNELS_FORMULAS_INL_H
#endif

#include "kernels/nonlinearity.h"
#include "kernels/spline-inl.h"
#include "kernels/terms-inl.h"

HWY_BEFORE_NAMESPACE();
namespace unmix::kernels::HWY_NAMESPACE {

/// kUnit drops the multiplications by `a`, for the usual a = 1.
template <class D, bool kUnit = false>
struct LogCosh {
  double a;

  [[nodiscard]] HWY_INLINE double get_factor_weight() const { return 1 / a; }

  /// cosh(a y) = exp(a |y|) factor, with factor = (1 + exp(-2 a |y|)) / 2.
  struct Factored {
    hn::Vec<D> y;
    hn::Vec<D> factor;
  };

  HWY_INLINE Factored operator()(D d, hn::Vec<D> y) const {
    const auto rate = broadcast_value(d, -2 * a * std::numbers::log2e);
    return {y, hn::Add(compute_exp2(d, hn::MulSub(hn::Abs(y), rate, broadcast_value(d, 1))),
                       broadcast_value(d, 0.5))};
  }

  HWY_INLINE Terms<D> operator()(D d, const Factored& value) const {
    const auto one = broadcast_value(d, 1);
    const auto tanh = hn::Sub(hn::Div(one, value.factor), one);
    const auto slope = hn::NegMulAdd(tanh, tanh, one);
    return {hn::Abs(value.y), hn::CopySign(tanh, value.y),
            kUnit ? slope : hn::Mul(slope, broadcast_value(d, a)), value.factor};
  }
};

template <class D>
HWY_INLINE hn::Vec<D> compute_gaussian(D d, hn::Vec<D> square, double a) {
  return compute_exp2(d, hn::Mul(square, broadcast_value(d, -a / 2 * std::numbers::log2e)));
}

template <class D>
struct Gauss {
  double a;

  HWY_INLINE Terms<D> operator()(D d, hn::Vec<D> y) const {
    const auto square = hn::Mul(y, y);
    const auto gaussian = compute_gaussian(d, square, a);
    return {hn::Mul(gaussian, broadcast_value(d, -1 / a)), hn::Mul(y, gaussian),
            hn::Mul(hn::NegMulAdd(square, broadcast_value(d, a), broadcast_value(d, 1)), gaussian)};
  }
};

template <class D>
struct OddGauss {
  HWY_INLINE Terms<D> operator()(D d, hn::Vec<D> y) const {
    const auto square = hn::Mul(y, y);
    const auto gaussian = compute_gaussian(d, square, 1);
    const auto loss = hn::Mul(y, gaussian);
    return {loss, hn::NegMulAdd(square, gaussian, gaussian),
            hn::Mul(loss, hn::Sub(square, broadcast_value(d, 3)))};
  }
};

template <class D>
struct Cubic {
  HWY_INLINE Terms<D> operator()(D d, hn::Vec<D> y) const {
    const auto square = hn::Mul(y, y);
    return {hn::Mul(square, hn::Mul(y, broadcast_value(d, 1.0 / 3))), square, hn::Add(y, y)};
  }
};

template <class D>
struct Quartic {
  HWY_INLINE Terms<D> operator()(D d, hn::Vec<D> y) const {
    const auto square = hn::Mul(y, y);
    return {hn::Mul(hn::Mul(square, square), broadcast_value(d, 0.25)), hn::Mul(square, y),
            hn::Mul(square, broadcast_value(d, 3))};
  }
};

template <class D>
struct Student {
  double a;

  HWY_INLINE Terms<D> operator()(D d, hn::Vec<D> y) const {
    const auto base = hn::MulAdd(hn::Mul(y, y), broadcast_value(d, 1 / a), broadcast_value(d, 1));
    const auto inverse = hn::Div(broadcast_value(d, 1), base);
    const auto gain = hn::Mul(inverse, broadcast_value(d, (a + 1) / a));
    return {hn::Mul(compute_log(d, base), broadcast_value(d, (a + 1) / 2)), hn::Mul(gain, y),
            hn::Mul(gain, hn::MulSub(inverse, broadcast_value(d, 2), broadcast_value(d, 1)))};
  }
};

template <class D>
struct Power {
  double a;

  HWY_INLINE Terms<D> operator()(D d, hn::Vec<D> y) const {
    const auto square = hn::Mul(y, y);
    const auto base =
        hn::Add(square, broadcast_value(d, Nonlinearity::kSmoothing * Nonlinearity::kSmoothing));
    const auto exponent =
        hn::Mul(compute_log(d, base), broadcast_value(d, (a / 2 - 1) * std::numbers::log2e));
    const auto gain = compute_exp2(d, hn::Min(exponent, broadcast_value(d, 126)));
    return {hn::Mul(hn::Mul(gain, base), broadcast_value(d, 1 / a)), hn::Mul(gain, y),
            hn::Mul(gain, hn::MulAdd(hn::Div(square, base), broadcast_value(d, a - 2),
                                     broadcast_value(d, 1)))};
  }
};

/// Calls `visit(formula)` with the formula of `nonlinearity`, a `Nonlinearity` or its GPU copy.
/// Does nothing for `Kind::custom`.
template <class D, class Description, class Visitor>
HWY_INLINE void visit_formula(const Description& nonlinearity, const Visitor& visit) {
  using Kind = Nonlinearity::Kind;
  const double a = nonlinearity.a;
  switch (nonlinearity.kind) {
    case Kind::log_cosh:
      return a == 1 ? visit(LogCosh<D, true>{1}) : visit(LogCosh<D>{a});
    case Kind::gauss:
      return visit(Gauss<D>{a});
    case Kind::odd_gauss:
      return visit(OddGauss<D>{});
    case Kind::cubic:
      return visit(Cubic<D>{});
    case Kind::quartic:
      return visit(Quartic<D>{});
    case Kind::student:
      return visit(Student<D>{a});
    case Kind::power:
      return visit(Power<D>{a});
    case Kind::piecewise:
      return visit(Piecewise<D>{*nonlinearity.pieces});
    case Kind::custom:
      return;
  }
}

}  // namespace unmix::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
