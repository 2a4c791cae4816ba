#include "kernels/spline_bins.h"

#include "kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/spline_bins.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace unmix::kernels::HWY_NAMESPACE {

/// The value at `bin` of the k-th of the four B-splines that are nonzero on a piece.
constexpr double evaluate_basis(int bin, int k) {
  const double position = (bin + 0.5) / kBinsPerPiece;
  const double f = k < 2 ? position : 1 - position;
  const double g = 1 - f;
  return k == 0 || k == 3 ? g * g * g / 6 : (3 * f * f * (f - 2) + 4) / 6;
}

/// sums[i] = the sum over bins of `values` times spline i and, if `kIsOverlap`, times spline i +
/// `kBand`.
template <bool kIsOverlap, int kBand>
HWY_INLINE void sum_band(const BinTable& values, std::array<double, kSplines>& sums) {
  const hn::ScalableTag<double> d;
  double contributions[4 - kBand][kSplines] = {};  // Of each piece in a spline's support.
  for (size_t piece = 0; piece < kSplinePieces; piece += hn::Lanes(d)) {
    UNMIX_UNROLL for (int k = 0; k < 4 - kBand; ++k) {
      auto sum = hn::Zero(d);
      UNMIX_UNROLL for (int bin = 0; bin < kBinsPerPiece; ++bin) {
        const double weight =
            evaluate_basis(bin, k) * (kIsOverlap ? evaluate_basis(bin, k + kBand) : 1);
        sum = hn::MulAdd(hn::Set(d, weight), hn::LoadU(d, &values[bin][piece]), sum);
      }
      hn::StoreU(sum, d, &contributions[k][piece + k]);
    }
  }
  for (int spline = 0; spline < kSplines; ++spline) {
    sums[spline] = 0;
    for (const auto& contribution : contributions) sums[spline] += contribution[spline];
  }
}

SplineSums sum_bins(const BinTable& values) {
  SplineSums sums;
  sum_band<false, 0>(values, sums.totals);
  sum_band<true, 0>(values, sums.overlaps[0]);
  sum_band<true, 1>(values, sums.overlaps[1]);
  sum_band<true, 2>(values, sums.overlaps[2]);
  sum_band<true, 3>(values, sums.overlaps[3]);
  return sums;
}

SplineSums sum_expected(const BinTable& exposures, const double* coefficients) {
  const hn::ScalableTag<double> d;
  BinTable expected;
  for (size_t piece = 0; piece < kSplinePieces; piece += hn::Lanes(d)) {
    UNMIX_UNROLL for (int bin = 0; bin < kBinsPerPiece; ++bin) {
      auto spline = hn::Zero(d);
      UNMIX_UNROLL for (int k = 0; k < 4; ++k) {
        spline = hn::MulAdd(hn::Set(d, evaluate_basis(bin, k)),
                            hn::LoadU(d, coefficients + piece + k), spline);
      }
      // Within these bounds no product overflows or becomes subnormal.
      const auto rate =
          hn::Exp(d, hn::Clamp(spline, broadcast_value(d, -200), broadcast_value(d, 200)));
      hn::StoreU(hn::Mul(rate, hn::LoadU(d, &exposures[bin][piece])), d, &expected[bin][piece]);
    }
  }
  return sum_bins(expected);
}

}  // namespace unmix::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace unmix::kernels {

HWY_EXPORT(sum_bins);
HWY_EXPORT(sum_expected);

SplineSums sum_over_bins(const BinTable& values) { return HWY_DYNAMIC_DISPATCH(sum_bins)(values); }
SplineSums sum_expected_counts(const BinTable& exposures, const double* coefficients) {
  return HWY_DYNAMIC_DISPATCH(sum_expected)(exposures, coefficients);
}

}  // namespace unmix::kernels
#endif
