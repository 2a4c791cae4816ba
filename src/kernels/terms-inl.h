// A formula is a function object that maps a vector of values to their `Terms`.
//
// A long formula is split into steps: each `operator()` returns an intermediate struct, which the
// next overload takes. Kernels run each step over many vectors before the next, since the CPU can't
// overlap dependency chains of a hundred cycles. That makes the spline twice as fast.
//
// Highway includes this file once for each target, hence the toggled guard.
#if defined(UNMIX_KERNELS_TERMS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef UNMIX_KERNELS_TERMS_INL_H
#undef UNMIX_KERNELS_TERMS_INL_H
#else
#define UNMIX_KERNELS_TERMS_INL_H
#endif

#include "kernels/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace unmix::kernels::HWY_NAMESPACE {

template <class D>
struct Terms {
  hn::Vec<D> loss;
  hn::Vec<D> score;
  hn::Vec<D> slope;
  /// G = loss + get_factor_weight() * log(factor), for a formula that defines that function.
  /// Factors lie in [1/2, 1], so one logarithm is taken of the product of 64.
  hn::Vec<D> factor{};
};

/// Applies the remaining steps of `formula` to `value`.
template <class D, class Formula, class Value>
HWY_INLINE Terms<D> evaluate_terms(D d, const Formula& formula, const Value& value) {
  if constexpr (std::is_same_v<Value, Terms<D>>) {
    return value;
  } else {
    return evaluate_terms(d, formula, formula(d, value));
  }
}

template <class Formula>
constexpr bool kHasFactor = requires(Formula formula) {
  formula.get_factor_weight();
};

/// G, including the `factor` term, which costs one logarithm per value.
template <class D, class Formula>
HWY_INLINE hn::Vec<D> compute_total_loss(D d, const Formula& formula, const Terms<D>& terms) {
  if constexpr (kHasFactor<Formula>) {
    return hn::MulAdd(compute_log(d, terms.factor), broadcast_value(d, formula.get_factor_weight()),
                      terms.loss);
  } else {
    return terms.loss;
  }
}

}  // namespace unmix::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
