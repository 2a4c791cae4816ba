// The formula of a learned density: cubic pieces over a warped axis.
// Highway includes this file once for each target, hence the toggled guard.
#if defined(UNMIX_KERNELS_SPLINE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef UNMIX_KERNELS_SPLINE_INL_H
#undef UNMIX_KERNELS_SPLINE_INL_H
#else
#define UNMIX_KERNELS_SPLINE_INL_H
#endif

#include <cstdint>
#include <cstring>

#include "kernels/nonlinearity.h"
#include "kernels/terms-inl.h"

HWY_BEFORE_NAMESPACE();
namespace unmix::kernels::HWY_NAMESPACE {

/// The intermediate result of a warp, before asinh.
template <class D>
struct Standardised {
  hn::Vec<D> x;     ///< (y - centre) / width
  hn::Vec<D> root;  ///< sqrt(1 + x^2)
};

template <class D>
HWY_INLINE Standardised<D> standardise_value(D d, const Warp& warp, hn::Vec<D> y) {
  const auto x =
      hn::Mul(hn::Sub(y, broadcast_value(d, warp.centre)), broadcast_value(d, 1 / warp.width));
  return {x, hn::Sqrt(hn::MulAdd(x, x, broadcast_value(d, 1)))};
}

template <class D>
HWY_INLINE hn::Vec<D> compute_position(D d, const Warp& warp, const Standardised<D>& value) {
  const auto asinh = hn::CopySign(compute_log(d, hn::Add(hn::Abs(value.x), value.root)), value.x);
  return hn::MulSub(asinh, broadcast_value(d, warp.scale),
                    broadcast_value(d, warp.offset * warp.scale));
}

/// table[index], from the kCount entries at `table`. Shuffles and blends are several times faster
/// than a gather, as long as the table spans few vectors.
template <int kCount, class D, class Indices>
HWY_INLINE hn::Vec<D> look_up_entries(D d, const hn::TFromD<D>* table, Indices index) {
  constexpr int kLanes = hn::MaxLanes(D{});
  const hn::RebindToSigned<D> integers;
  if constexpr (kCount > 4 * kLanes) {
    return hn::GatherIndex(d, table, index);
  } else if constexpr (kCount == kLanes) {
    const auto lane = hn::And(index, hn::Set(integers, kLanes - 1));
    return hn::TableLookupLanes(hn::LoadU(d, table), hn::IndicesFromVec(d, lane));
  } else {
    const auto upper = hn::RebindMask(d, hn::TestBit(index, hn::Set(integers, kCount / 2)));
    return hn::IfThenElse(upper, look_up_entries<kCount / 2>(d, table + kCount / 2, index),
                          look_up_entries<kCount / 2>(d, table, index));
  }
}

/// A polynomial for each lane, lowest power first.
template <class D>
struct CubicCoefficients {
  hn::Vec<D> c0, c1, c2, c3;
};

template <class D, class Indices>
HWY_INLINE CubicCoefficients<D> look_up_coefficients(
    D d, const PiecewiseCubic::CoefficientTable<hn::TFromD<D>>& table, Indices piece) {
  constexpr int kCount = PiecewiseCubic::kMaxPieces;
  return {look_up_entries<kCount>(d, table[0].data(), piece),
          look_up_entries<kCount>(d, table[1].data(), piece),
          look_up_entries<kCount>(d, table[2].data(), piece),
          look_up_entries<kCount>(d, table[3].data(), piece)};
}

// The unqualified operations below exist only on the targets that instantiate these templates.

/// Fills each block of four lanes with the four coefficients of every fourth of `pieces`.
template <class D>
HWY_INLINE hn::Vec<D> load_pieces(D d, const PiecewiseCubic& cubic, const std::uint32_t* pieces) {
  if constexpr (hn::MaxLanes(D{}) == 4) {
    return hn::LoadU(d, cubic.floats_by_piece[*pieces].data());
  } else {
    const typename D::Half half;
    return Combine(d, load_pieces(half, cubic, pieces + 4), load_pieces(half, cubic, pieces));
  }
}

/// For four or eight float lanes, loading and transposing pieces is faster than shuffles or a
/// gather.
template <class D, class Indices>
HWY_INLINE CubicCoefficients<D> transpose_pieces(D d, const PiecewiseCubic& cubic,
                                                 const Indices& piece) {
  std::uint32_t pieces[hn::MaxLanes(D{})];
  std::memcpy(pieces, &piece, sizeof pieces);
  const auto first = load_pieces(d, cubic, pieces);
  const auto second = load_pieces(d, cubic, pieces + 1);
  const auto third = load_pieces(d, cubic, pieces + 2);
  const auto fourth = load_pieces(d, cubic, pieces + 3);
  const auto low_even = InterleaveLower(d, first, third);
  const auto low_odd = InterleaveLower(d, second, fourth);
  const auto high_even = InterleaveUpper(d, first, third);
  const auto high_odd = InterleaveUpper(d, second, fourth);
  return {InterleaveLower(d, low_even, low_odd), InterleaveUpper(d, low_even, low_odd),
          InterleaveLower(d, high_even, high_odd), InterleaveUpper(d, high_even, high_odd)};
}

template <class D>
struct Piecewise {
  using T = hn::TFromD<D>;
  using Integers = hn::RebindToSigned<D>;
  static constexpr int kLanes = hn::MaxLanes(D{});

  const PiecewiseCubic& cubic;
  // Copied, so that the compiler knows that the output does not alias them.
  Warp warp = cubic.warp;
  int n_pieces = cubic.n_pieces;

  struct PiecePosition {
    hn::Vec<D> x;
    hn::Vec<D> inverse_root;
    hn::Vec<D> fraction;   ///< The position within the piece, in [0, 1).
    hn::Vec<D> overshoot;  ///< The signed distance outside the pieces, where G is linear.
    hn::Vec<Integers> piece;
  };

  HWY_INLINE Standardised<D> operator()(D d, hn::Vec<D> y) const {
    return standardise_value(d, warp, y);
  }

  HWY_INLINE PiecePosition operator()(D d, const Standardised<D>& value) const {
    const auto position = compute_position(d, warp, value);
    const auto clamped =
        hn::Min(hn::Max(position, hn::Zero(d)), broadcast_value(d, n_pieces - 1e-5));
    const auto integer_part = hn::Floor(clamped);
    // The mask also keeps the piece of a NaN inside the table.
    const auto mask = hn::Set(Integers(), PiecewiseCubic::kMaxPieces - 1);
    return {value.x, hn::Div(broadcast_value(d, 1), value.root), hn::Sub(clamped, integer_part),
            hn::Sub(position, clamped), hn::And(round_to_low_bits(d, integer_part), mask)};
  }

  HWY_INLINE Terms<D> operator()(D d, const PiecePosition& value) const {
    // Three rounds of Horner's rule give the value and both derivatives with respect to position.
    const auto [c0, c1, c2, c3] = load_coefficients(d, value);
    const auto f = value.fraction;
    const auto inner = hn::MulAdd(c3, f, c2);
    const auto middle = hn::MulAdd(inner, f, c1);
    const auto inner_first = hn::MulAdd(c3, f, inner);
    const auto first = hn::MulAdd(inner_first, f, middle);
    const auto half_second =
        hn::IfThenElseZero(hn::Eq(value.overshoot, hn::Zero(d)), hn::MulAdd(c3, f, inner_first));

    // The position's derivative by y is gain / root, and its second is -gain x / (width root^3).
    const double gain = warp.scale / warp.width;
    const auto score = hn::Mul(first, hn::Mul(value.inverse_root, broadcast_value(d, gain)));
    const auto scaled_slope =
        hn::NegMulAdd(score, hn::Mul(value.x, broadcast_value(d, 1 / warp.width)),
                      hn::Mul(half_second, broadcast_value(d, 2 * gain * gain)));
    return {hn::MulAdd(first, value.overshoot, hn::MulAdd(middle, f, c0)), score,
            hn::Mul(scaled_slope, hn::Mul(value.inverse_root, value.inverse_root))};
  }

  HWY_INLINE CubicCoefficients<D> load_coefficients(D d, const PiecePosition& value) const {
    if constexpr (std::is_same_v<T, double>) {
      return look_up_coefficients(d, cubic.doubles, value.piece);
    } else if constexpr (kLanes == 4 || kLanes == 8) {
      return transpose_pieces(d, cubic, value.piece);
    } else {
      return look_up_coefficients(d, cubic.floats, value.piece);
    }
  }
};

}  // namespace unmix::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
