#include "kernels/scores.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <new>

#include "kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/scores.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/formulas-inl.h"

HWY_BEFORE_NAMESPACE();
namespace unmix::kernels::HWY_NAMESPACE {

/// The vectors of a row, as the input of a formula's first step.
template <class D>
struct Vectors {
  const hn::TFromD<D>* values;

  HWY_INLINE hn::Vec<D> operator[](Index k) const {
    return hn::LoadU(D(), values + k * hn::MaxLanes(D()));
  }
};

template <class T>
struct RowScorer {
  using D = hn::ScalableTag<T>;
  static constexpr Index kLanes = hn::MaxLanes(D{});
  /// The maximum number of terms that a lane accumulates in a sum or product.
  static constexpr Index kBatchVectors = 64;

  std::span<const T> values;
  T* scores;
  T* slopes;
  ScoreSums* sums;

  template <class Formula>
  HWY_INLINE void operator()(const Formula& formula) const {
    const Index n_full_vectors = std::ssize(values) / kLanes;
    for (Index first = 0; first < n_full_vectors; first += kBatchVectors) {
      accumulate_batch<false>(formula, Vectors<D>{&values[first * kLanes]}, first * kLanes,
                              std::min(kBatchVectors, n_full_vectors - first));
    }
    const Index end = n_full_vectors * kLanes;
    if (const Index n_tail_vectors = (round_up(std::ssize(values), kPanel) - end) / kLanes;
        n_tail_vectors > 0) {
      accumulate_batch<true>(formula, Vectors<D>{values.data() + end}, end, n_tail_vectors);
    }
  }

  /// Applies the steps of `formula` to `count` vectors, starting at value index `first`.
  template <bool kHasPadding, class Formula, class Inputs>
  HWY_INLINE void accumulate_batch(const Formula& formula, Inputs inputs, Index first,
                                   Index count) const {
    using Output = decltype(formula(D(), inputs[0]));
    if constexpr (kHasPadding || std::is_same_v<Output, Terms<D>>) {
      finish_batch<kHasPadding>(formula, inputs, first, count);
    } else {
      Output outputs[kBatchVectors];
      // Placement new, since GCC would copy a temporary in 16-byte chunks.
      for (Index k = 0; k < count; ++k) new (&outputs[k]) Output(formula(D(), inputs[k]));
      accumulate_batch<kHasPadding>(formula, &outputs[0], first, count);
    }
  }

  template <bool kHasPadding, class Formula, class Inputs>
  HWY_INLINE void finish_batch(const Formula& formula, Inputs inputs, Index first,
                               Index count) const {
    const D d;
    T* HWY_RESTRICT score_out = scores;
    T* HWY_RESTRICT slope_out = slopes;
    auto loss = hn::Zero(d);
    auto slope = hn::Zero(d);
    auto product = broadcast_value(d, 1);
    for (Index k = 0, t = first; k < count; ++k, t += kLanes) {
      Terms<D> terms = evaluate_terms(d, formula, inputs[k]);
      if constexpr (kHasPadding) {
        const auto n_valid = static_cast<size_t>(std::max<Index>(std::ssize(values) - t, 0));
        const auto is_valid = hn::FirstN(d, n_valid);
        terms = {hn::IfThenElseZero(is_valid, terms.loss),
                 hn::IfThenElseZero(is_valid, terms.score),
                 hn::IfThenElseZero(is_valid, terms.slope),
                 hn::IfThenElse(is_valid, terms.factor, broadcast_value(d, 1))};
      }
      hn::StoreU(terms.score, d, score_out + t);
      if (slope_out != nullptr) hn::StoreU(terms.slope, d, slope_out + t);
      loss = hn::Add(loss, terms.loss);
      slope = hn::Add(slope, terms.slope);
      if constexpr (kHasFactor<Formula>) product = hn::Mul(product, terms.factor);
    }
    if constexpr (kHasFactor<Formula>) {
      loss = hn::MulAdd(compute_log(d, product), broadcast_value(d, formula.get_factor_weight()),
                        loss);
    }
    sums->loss += sum_lanes(d, loss);
    sums->slope += sum_lanes(d, slope);
  }
};

struct LossWriter {
  using D = hn::ScalableTag<double>;

  std::span<const double> values;
  double* losses;

  template <class Formula>
  HWY_INLINE void operator()(const Formula& formula) const {
    const D d;
    for (size_t t = 0; t < values.size(); t += hn::Lanes(d)) {
      const Terms<D> terms = evaluate_terms(d, formula, hn::LoadU(d, values.data() + t));
      hn::StoreU(compute_total_loss(d, formula, terms), d, losses + t);
    }
  }
};

template <class T>
HWY_INLINE ScoreSums score_row(const Nonlinearity& nonlinearity, std::span<const T> values,
                               T* scores, T* slopes) {
  ScoreSums sums;
  visit_formula<hn::ScalableTag<T>>(nonlinearity, RowScorer<T>{values, scores, slopes, &sums});
  return sums;
}

constexpr int kFractionBits = 22;
constexpr Index kHistogramBatch = 8 * kPanel;

/// Writes the positions of up to `kHistogramBatch` values in fixed point, with `kFractionBits`
/// fractional bits.
template <class T>
HWY_INLINE void compute_fixed_point_positions(const Warp& warp, std::span<const T> values,
                                              hwy::MakeSigned<T>* positions) {
  using D = hn::ScalableTag<T>;
  constexpr Index kLanes = hn::MaxLanes(D{});
  const D d;
  const hn::RebindToSigned<D> integers;
  const Index count = divide_up(std::ssize(values), kLanes);
  Standardised<D> standardised[kHistogramBatch / kLanes];
  for (Index k = 0; k < count; ++k) {
    standardised[k] = standardise_value(d, warp, Vectors<D>{values.data()}[k]);
  }
  for (Index k = 0; k < count; ++k) {
    const auto position = compute_position(d, warp, standardised[k]);
    const auto clamped =
        hn::Min(hn::Max(position, hn::Zero(d)), broadcast_value(d, kHistogramBins - 1));
    const auto scaled =
        hn::ConvertTo(integers, hn::Mul(clamped, broadcast_value(d, 1 << kFractionBits)));
    // The mask keeps the bin of a NaN inside the table.
    hn::StoreU(hn::And(scaled, hn::Set(integers, (kHistogramBins << kFractionBits) - 1)), integers,
               positions + k * kLanes);
  }
}

/// Linear binning. One integer addition both increments the lower bin's count and accumulates the
/// position, from which the upper bin's weight is derived.
template <class T>
HWY_INLINE void add_row_to_histogram(const Warp warp, std::span<const T> values,
                                     std::span<double> counts) {
  constexpr int kCountShift = 46;
  constexpr Index kMaxValuesPerFlush =
      (Index{1} << (kCountShift - kFractionBits - 1)) / kHistogramBins;
  constexpr std::int64_t kOneCount = std::int64_t{1} << kCountShift;
  for (Index begin = 0; begin < std::ssize(values); begin += kMaxValuesPerFlush) {
    const Index end = std::min(begin + kMaxValuesPerFlush, std::ssize(values));
    std::array<std::int64_t, kHistogramBins> packed_counts{};
    for (Index first = begin; first < end; first += kHistogramBatch) {
      const Index count = std::min(kHistogramBatch, end - first);
      hwy::MakeSigned<T> positions[kHistogramBatch];
      compute_fixed_point_positions(warp, values.subspan(first, count), positions);
      _Pragma("GCC unroll 4") for (Index t = 0; t < count; ++t) {
        const std::int64_t position = positions[t];
        packed_counts[position >> kFractionBits] += kOneCount + position;
      }
    }
    std::int64_t carry = 0;
    for (int bin = 0; bin < kHistogramBins; ++bin) {
      const std::int64_t total_weight = packed_counts[bin] >> kCountShift << kFractionBits;
      const std::int64_t upper_weight = (packed_counts[bin] & (kOneCount - 1)) - total_weight * bin;
      counts[bin] +=
          static_cast<double>(total_weight - upper_weight + carry) / (1 << kFractionBits);
      carry = upper_weight;
    }
  }
}

// Highway 1.0 dispatches functions, not templates.
ScoreSums apply_nonlinearity_f32(const Nonlinearity& nonlinearity, std::span<const float> values,
                                 float* scores, float* slopes) {
  return score_row(nonlinearity, values, scores, slopes);
}
ScoreSums apply_nonlinearity_f64(const Nonlinearity& nonlinearity, std::span<const double> values,
                                 double* scores, double* slopes) {
  return score_row(nonlinearity, values, scores, slopes);
}
void write_losses_f64(const Nonlinearity& nonlinearity, std::span<const double> values,
                      double* losses) {
  visit_formula<LossWriter::D>(nonlinearity, LossWriter{values, losses});
}
void add_histogram_f32(const Warp& warp, std::span<const float> values, std::span<double> counts) {
  add_row_to_histogram(warp, values, counts);
}
void add_histogram_f64(const Warp& warp, std::span<const double> values, std::span<double> counts) {
  add_row_to_histogram(warp, values, counts);
}

}  // namespace unmix::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace unmix::kernels {

HWY_EXPORT(apply_nonlinearity_f32);
HWY_EXPORT(apply_nonlinearity_f64);
HWY_EXPORT(write_losses_f64);
HWY_EXPORT(add_histogram_f32);
HWY_EXPORT(add_histogram_f64);

ScoreSums apply_nonlinearity(const Nonlinearity& nonlinearity, std::span<const float> values,
                             float* scores, float* slopes) {
  return HWY_DYNAMIC_DISPATCH(apply_nonlinearity_f32)(nonlinearity, values, scores, slopes);
}
ScoreSums apply_nonlinearity(const Nonlinearity& nonlinearity, std::span<const double> values,
                             double* scores, double* slopes) {
  return HWY_DYNAMIC_DISPATCH(apply_nonlinearity_f64)(nonlinearity, values, scores, slopes);
}
void write_losses(const Nonlinearity& nonlinearity, std::span<const double> values,
                  double* losses) {
  HWY_DYNAMIC_DISPATCH(write_losses_f64)(nonlinearity, values, losses);
}
void add_histogram(const Warp& warp, std::span<const float> values, std::span<double> counts) {
  HWY_DYNAMIC_DISPATCH(add_histogram_f32)(warp, values, counts);
}
void add_histogram(const Warp& warp, std::span<const double> values, std::span<double> counts) {
  HWY_DYNAMIC_DISPATCH(add_histogram_f64)(warp, values, counts);
}

}  // namespace unmix::kernels
#endif
