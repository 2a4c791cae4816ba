// A new kind of sum over the samples, which a solver can define without a change to any back end.
#pragma once

#include <string_view>

#include "kernels/panels.h"

namespace unmix {

/// The part of a request that a back end runs. The same bits result for any thread count.
class TileRequest {
 public:
  virtual ~TileRequest() = default;

  /// For the error of a back end that can't run it.
  [[nodiscard]] virtual std::string_view get_name() const = 0;
  [[nodiscard]] virtual Index get_sum_count() const = 0;
  /// In multiply-adds. It sets the size of the parallel blocks.
  [[nodiscard]] virtual Index estimate_work_per_sample() const = 0;

  /// Adds the samples of `tile` to `sums`, on any thread. The last panel is padded with zeros.
  virtual void accumulate_tile(Panels<const float> tile, double* sums) const = 0;
  virtual void accumulate_tile(Panels<const double> tile, double* sums) const = 0;
};

/// `Derived` has one template `add_tile` for both precisions, and `make_result(sums,
/// sample_count)`, whose return type is that of `Samples::compute_result`.
template <class Derived>
class TypedRequest : public TileRequest {
 public:
  void accumulate_tile(Panels<const float> tile, double* sums) const final {
    static_cast<const Derived&>(*this).add_tile(tile, sums);
  }
  void accumulate_tile(Panels<const double> tile, double* sums) const final {
    static_cast<const Derived&>(*this).add_tile(tile, sums);
  }

 private:
  friend Derived;
  TypedRequest() = default;
};

}  // namespace unmix
