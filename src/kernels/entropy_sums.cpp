#include "kernels/entropy_sums.h"

#include <algorithm>
#include <array>

#include "kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/entropy_sums.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/formulas-inl.h"

HWY_BEFORE_NAMESPACE();
namespace unmix::kernels::HWY_NAMESPACE {

EntropySums sum_entropy_terms(double a, const double* x, double b, const double* y, Index count) {
  using D = hn::ScalableTag<double>;
  const D d;
  constexpr auto kLanes = static_cast<Index>(hn::MaxLanes(d));
  // A product of this many factors of 1/2 or more can't underflow.
  constexpr Index kBlock = 512 * kLanes;

  auto log_cosh = hn::Zero(d);
  auto skew = hn::Zero(d);
  for (Index first = 0; first < count; first += kBlock) {
    const Index last = std::min(first + kBlock, count);
    auto product = broadcast_value(d, 1);
    for (Index t = first; t < last; t += kLanes) {
      hn::Vec<D> u;
      if (HWY_LIKELY(t + kLanes <= last)) {
        u = hn::MulAdd(broadcast_value(d, a), hn::LoadU(d, x + t),
                       hn::Mul(broadcast_value(d, b), hn::LoadU(d, y + t)));
      } else {
        std::array<double, kLanes> tail{};  // Zeros add nothing to either sum.
        for (Index i = t; i < last; ++i) tail[i - t] = a * x[i] + b * y[i];
        u = hn::LoadU(d, tail.data());
      }
      const Terms<D> even = evaluate_terms(d, LogCosh<D, true>{1}, u);
      log_cosh = hn::Add(log_cosh, even.loss);
      product = hn::Mul(product, even.factor);
      skew = hn::Add(skew, OddGauss<D>{}(d, u).loss);
    }
    log_cosh = hn::Add(log_cosh, compute_log(d, product));
  }
  return {sum_lanes(d, log_cosh), sum_lanes(d, skew)};
}

}  // namespace unmix::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace unmix::kernels {

HWY_EXPORT(sum_entropy_terms);

EntropySums compute_entropy_sums(double a, const double* x, double b, const double* y,
                                 Index count) {
  return HWY_DYNAMIC_DISPATCH(sum_entropy_terms)(a, x, b, y, count);
}

}  // namespace unmix::kernels
#endif
