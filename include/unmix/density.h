// The assumed or learned distribution of one source.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "unmix/enum_names.h"
#include "unmix/export.h"
#include "unmix/types.h"

namespace UNMIX_EXPORT unmix {

/// A block of source values, one source per row, passed to a user's function G. The function fills
/// the three outputs, which have the shape of `values`. All four are contiguous.
struct ScoreBlock {
  Rows<const double> values;
  Rows<double> loss;   ///< G(y). For a density f this is -log f(y).
  Rows<double> score;  ///< G'(y)
  Rows<double> slope;  ///< G''(y)
};

/// Called only from the thread that started the fit. Exceptions propagate to the caller.
using ScoreFunction = std::function<void(const ScoreBlock&)>;

/// log f as a cubic B-spline with uniform knots in warp((y - centre) / width), from `low` to
/// `high`, and extrapolated linearly outside. The warp is described in docs/methods.md.
struct Spline {
  double centre = 0;
  double width = 1;
  double low = 0;
  double high = 0;
  std::vector<double> coefficients{};
};

struct Density {
  enum class Family : std::uint8_t {
    logistic,
    hyperbolic_secant,
    laplace,               ///< Smoothed at zero, so that the likelihood is differentiable.
    student_t,             ///< `shape` is the degrees of freedom.
    generalised_gaussian,  ///< f is proportional to exp(-|y|^shape / shape).
    learned,               ///< Given by `spline`.
    custom,                ///< Given by `function`.
  };

  Family family = Family::hyperbolic_secant;
  double shape = 0;
  /// The source divided by `scale` has the family's standard density. A negative one mirrors it.
  double scale = 1;
  Spline spline{};
  /// Adjacent sources that share one function are passed to it in one block.
  std::shared_ptr<const ScoreFunction> function{};
};
template <>
inline constexpr EnumNames kEnumNames<Density::Family>{
    "family", {"logistic", "sech", "laplace", "t", "gengauss", "learned", "custom"}};

/// Reads "logistic", "sech", "laplace", "t:5" or "gengauss:1.5". Throws `OptionError`.
Density parse_density(std::string_view text);

/// log f at each value.
std::vector<double> log_density(const Density& density, std::span<const double> values);

/// The score, -(log f)', at each value.
std::vector<double> score(const Density& density, std::span<const double> values);

/// The density that the adaptive method would learn from these finite values, not all equal.
Density learn_density(std::span<const double> values);

}  // namespace unmix
