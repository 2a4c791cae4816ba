#include "kernels/rowwise.h"

#include <algorithm>

#include "kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/rowwise.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace unmix::kernels::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

void centre_rows_f64(Rows<double> tile, const double* offsets, double* sums) {
  const hn::ScalableTag<double> d;
  const auto lanes = static_cast<Index>(hn::Lanes(d));
  const Index width = round_up(tile.n_columns, kPanel);
  for (Index row = 0; row < tile.n_rows; ++row) {
    double* values = tile.row(row);
    std::fill(values + tile.n_columns, values + width, offsets[row]);
    const auto offset = hn::Set(d, offsets[row]);
    auto even = hn::Zero(d);
    auto odd = hn::Zero(d);
    for (Index t = 0; t < width; t += 2 * lanes) {
      const auto first = hn::Sub(hn::LoadU(d, values + t), offset);
      const auto second = hn::Sub(hn::LoadU(d, values + t + lanes), offset);
      hn::StoreU(first, d, values + t);
      hn::StoreU(second, d, values + t + lanes);
      even = hn::Add(even, first);
      odd = hn::Add(odd, second);
    }
    if (sums != nullptr) sums[row] += hn::GetLane(hn::SumOfLanes(d, hn::Add(even, odd)));
  }
}

template <class T>
HWY_INLINE void square_panels(Panels<const T> in, Panels<T> out, double* sums) {
  const hn::ScalableTag<T> d;
  for (Index row = 0; row < in.n_rows; ++row) {
    auto sum = hn::Zero(d);
    for (Index panel = 0; panel < in.n_panels; ++panel) {
      for (size_t t = 0; t < kPanel; t += hn::Lanes(d)) {
        const auto value = hn::LoadU(d, in.at(row, panel) + t);
        const auto square = hn::Mul(value, value);
        hn::StoreU(square, d, out.at(row, panel) + t);
        sum = hn::Add(sum, square);
      }
    }
    if (sums != nullptr) sums[row] += hn::GetLane(hn::SumOfLanes(d, sum));
  }
}

template <class T>
HWY_INLINE void store_panels(Panels<const double> in, Panels<T> out, double* max_squared_norms) {
  const hn::ScalableTag<double> d;
  const hn::Rebind<T, decltype(d)> stored;
  constexpr size_t kLanes = hn::MaxLanes(d);
  for (Index panel = 0; panel < in.n_panels; ++panel) {
    hn::Vec<decltype(d)> lengths[kPanel / kLanes];
    for (auto& squared_norm : lengths) squared_norm = hn::Zero(d);
    for (Index row = 0; row < in.n_rows; ++row) {
      const double* from = in.at(row, panel);
      T* to = out.at(row, panel);
      UNMIX_UNROLL for (size_t v = 0; v < kPanel / kLanes; ++v) {
        const auto value = hn::LoadU(d, from + v * kLanes);
        lengths[v] = hn::MulAdd(value, value, lengths[v]);
        if constexpr (sizeof(T) == sizeof(double)) {
          hn::StoreU(value, stored, to + v * kLanes);
        } else {
          hn::StoreU(hn::DemoteTo(stored, value), stored, to + v * kLanes);
        }
      }
    }
    auto max_squared_norm = hn::Zero(d);
    for (const auto& squared_norm : lengths)
      max_squared_norm = hn::Max(max_squared_norm, squared_norm);
    max_squared_norms[panel] = hn::GetLane(hn::MaxOfLanes(d, max_squared_norm));
  }
}

template <class T>
HWY_INLINE void update_range(std::span<const T> values, double& minimum, double& maximum) {
  const hn::ScalableTag<T> d;
  auto low = hn::Set(d, values.front());
  auto high = low;
  size_t t = 0;
  for (; t + hn::Lanes(d) <= values.size(); t += hn::Lanes(d)) {
    low = hn::Min(low, hn::LoadU(d, &values[t]));
    high = hn::Max(high, hn::LoadU(d, &values[t]));
  }
  for (; t < values.size(); ++t) {
    low = hn::Min(low, hn::Set(d, values[t]));
    high = hn::Max(high, hn::Set(d, values[t]));
  }
  minimum = std::min<double>(minimum, hn::GetLane(hn::MinOfLanes(d, low)));
  maximum = std::max<double>(maximum, hn::GetLane(hn::MaxOfLanes(d, high)));
}

// Highway 1.0 dispatches functions, not templates.
void square_f32(Panels<const float> in, Panels<float> out, double* sums) {
  square_panels(in, out, sums);
}
void square_f64(Panels<const double> in, Panels<double> out, double* sums) {
  square_panels(in, out, sums);
}
void store_f32(Panels<const double> in, Panels<float> out, double* max_squared_norms) {
  store_panels(in, out, max_squared_norms);
}
void store_f64(Panels<const double> in, Panels<double> out, double* max_squared_norms) {
  store_panels(in, out, max_squared_norms);
}
void update_range_f32(std::span<const float> values, double& minimum, double& maximum) {
  update_range(values, minimum, maximum);
}
void update_range_f64(std::span<const double> values, double& minimum, double& maximum) {
  update_range(values, minimum, maximum);
}

}  // namespace unmix::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace unmix::kernels {

HWY_EXPORT(centre_rows_f64);
HWY_EXPORT(square_f32);
HWY_EXPORT(square_f64);
HWY_EXPORT(store_f32);
HWY_EXPORT(store_f64);
HWY_EXPORT(update_range_f32);
HWY_EXPORT(update_range_f64);

void centre_tile(Rows<double> tile, const double* offsets, double* sums) {
  HWY_DYNAMIC_DISPATCH(centre_rows_f64)(tile, offsets, sums);
}
void square_values(Panels<const float> in, Panels<float> out, double* sums) {
  HWY_DYNAMIC_DISPATCH(square_f32)(in, out, sums);
}
void square_values(Panels<const double> in, Panels<double> out, double* sums) {
  HWY_DYNAMIC_DISPATCH(square_f64)(in, out, sums);
}
void store_tile(Panels<const double> in, Panels<float> out, double* max_squared_norms) {
  HWY_DYNAMIC_DISPATCH(store_f32)(in, out, max_squared_norms);
}
void store_tile(Panels<const double> in, Panels<double> out, double* max_squared_norms) {
  HWY_DYNAMIC_DISPATCH(store_f64)(in, out, max_squared_norms);
}
void update_min_max(std::span<const float> values, double& minimum, double& maximum) {
  HWY_DYNAMIC_DISPATCH(update_range_f32)(values, minimum, maximum);
}
void update_min_max(std::span<const double> values, double& minimum, double& maximum) {
  HWY_DYNAMIC_DISPATCH(update_range_f64)(values, minimum, maximum);
}

}  // namespace unmix::kernels
#endif
