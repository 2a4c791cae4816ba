#include "densities/contrast.h"

#include <cmath>
#include <format>

#include "densities/negentropy.h"
#include "densities/nonlinearities.h"

namespace unmix {
namespace {

using Kind = Nonlinearity::Kind;

/// The weight is 1 / (2 v), where v is the residual variance of G(y) for a standard normal y after
/// regression on 1, y and y^2 (Hyvarinen 1998).
ContrastTerm make_term(const Nonlinearity& nonlinearity) {
  // The trapezoid rule converges geometrically for rapidly decaying analytic functions like these.
  constexpr Index kPoints = 257;
  const Eigen::ArrayXd y = Eigen::ArrayXd::LinSpaced(kPoints, -9, 9);
  Eigen::ArrayXd mass = (-y.square() / 2).exp();
  mass /= mass.sum();

  const std::vector<double> losses =
      evaluate_nonlinearity(nonlinearity, std::span(y.data(), kPoints)).losses;
  const Eigen::Map<const Eigen::ArrayXd> loss(losses.data(), kPoints);
  const double mean = (mass * loss).sum();
  const double linear = (mass * loss * y).sum();
  const double quadratic = (mass * loss * (y.square() - 1)).sum();
  const double variance =
      (mass * (loss - mean).square()).sum() - linear * linear - quadratic * quadratic / 2;
  return {nonlinearity, mean, 1 / (2 * variance)};
}

}  // namespace

void validate_contrast_parameter(double parameter) {
  if (parameter >= 0.01 && parameter <= 100) return;
  throw OptionError(
      std::format("contrast_parameter is {}, but must be from 0.01 to 100", parameter));
}

std::vector<Nonlinearity> make_contrast_functions(Contrast contrast, double parameter) {
  using Kind = Nonlinearity::Kind;
  switch (contrast) {
    case Contrast::logcosh:
      return {{Kind::log_cosh, parameter}};
    case Contrast::gauss:
      return {{Kind::gauss, parameter}};
    case Contrast::kurtosis:
      return {{Kind::quartic}};
    case Contrast::moments:
      return {{Kind::quartic}, {Kind::cubic}};
    case Contrast::skew:
      return {{Kind::log_cosh, parameter}, {Kind::odd_gauss}};
  }
  throw OptionError("contrast is not an enumerator of Contrast");
}

std::vector<ContrastTerm> make_contrast_terms(Contrast contrast, double parameter) {
  // Cached: every fit requests this term several times, a measurable cost for small fits.
  static const ContrastTerm default_term = make_term({Kind::log_cosh});
  std::vector<ContrastTerm> terms;
  for (const Nonlinearity& function : make_contrast_functions(contrast, parameter)) {
    const bool is_default = function.kind == Kind::log_cosh && function.a == 1;
    terms.push_back(is_default ? default_term : make_term(function));
  }
  return terms;
}

std::vector<ContrastTerm> make_contrast_terms(const Options& options) {
  if (!options.custom_contrast)
    return make_contrast_terms(options.contrast, options.contrast_parameter);
  return {{.nonlinearity = {.kind = Kind::custom, .function = options.custom_contrast}}};
}

double estimate_contrast_negentropy(Contrast contrast, double parameter,
                                    std::span<const double> values) {
  double negentropy = 0;
  for (const ContrastTerm& term : make_contrast_terms(contrast, parameter)) {
    const double excess = compute_mean_loss(term.nonlinearity, values) - term.gaussian_mean;
    negentropy += term.weight * excess * excess;
  }
  return negentropy;
}

}  // namespace unmix
