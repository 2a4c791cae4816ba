#include "densities/nonlinearities.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <format>
#include <numbers>

#include "kernels/scores.h"

namespace unmix {
namespace {

using Family = Density::Family;

// log cosh(a y) / a equals |y| up to a constant, with the corner smoothed over a width of 1 / a.
constexpr double kLaplaceSharpness = 50;

/// std::lgamma writes a global variable, so it is not thread-safe.
double compute_log_gamma(double x) {
  return x < 100 ? std::log(std::tgamma(x))
                 : (x - 0.5) * std::log(x) - x + std::log(2 * std::numbers::pi) / 2 + 1 / (12 * x);
}

/// log B(x, 1/2), the integral that normalises powers of cosh y and of 1 + y^2.
double compute_log_beta_half(double x) {
  return compute_log_gamma(x) - compute_log_gamma(x + 0.5) + std::log(std::numbers::pi) / 2;
}

NegativeLogDensity make_log_cosh_density(double a) {
  return {{Nonlinearity::Kind::log_cosh, a}, compute_log_beta_half(1 / (2 * a)) - std::log(a)};
}

double validate_shape(const Density& density, std::string_view parameter_name, double min_value,
                      double max_value) {
  if (!(density.shape >= min_value && density.shape <= max_value)) {
    throw OptionError(std::format("densities: {} must be from {} to {}, not {}", parameter_name,
                                  min_value, max_value, density.shape));
  }
  return density.shape;
}

NegativeLogDensity make_spline_density(const Spline& spline) {
  const Index n_pieces = std::ssize(spline.coefficients) - 3;
  if (n_pieces < 1 || n_pieces > PiecewiseCubic::kMaxPieces || !(spline.width > 0) ||
      !(spline.high > spline.low)) {
    throw OptionError(
        std::format("densities: a spline needs 4 to {} coefficients, width > 0 and low < high",
                    PiecewiseCubic::kMaxPieces + 3));
  }
  auto pieces = std::make_shared<PiecewiseCubic>();
  pieces->n_pieces = static_cast<int>(n_pieces);
  pieces->warp = {spline.centre, spline.width, spline.low,
                  pieces->n_pieces / (spline.high - spline.low)};
  for (Index piece = 0; piece < n_pieces; ++piece) {
    const double* c = &spline.coefficients[piece];
    const std::array<double, 4> powers{(c[0] + 4 * c[1] + c[2]) / 6, (c[2] - c[0]) / 2,
                                       (c[0] + c[2]) / 2 - c[1],
                                       (c[3] - c[0]) / 6 + (c[1] - c[2]) / 2};
    for (std::size_t power = 0; power < powers.size(); ++power) {
      pieces->doubles[power][piece] = -powers[power];
      pieces->floats[power][piece] = static_cast<float>(-powers[power]);
      pieces->floats_by_piece[piece][power] = pieces->floats[power][piece];
    }
  }
  return {{.kind = Nonlinearity::Kind::piecewise, .pieces = std::move(pieces)}};
}

NonlinearityValues evaluate_standardised(const Density& density, const Nonlinearity& nonlinearity,
                                         std::span<const double> values) {
  std::vector<double> standard(values.begin(), values.end());
  for (double& value : standard) value /= density.scale;
  return evaluate_nonlinearity(nonlinearity, standard);
}

/// Computes only the losses of `evaluate_standardised`, in a fraction of its time and memory.
std::vector<double> compute_losses(const Density& density, const Nonlinearity& nonlinearity,
                                   std::span<const double> values) {
  if (density.family == Family::custom) {
    return evaluate_standardised(density, nonlinearity, values).losses;
  }
  std::vector<double> losses(round_up(std::ssize(values), kPanel));
  std::ranges::transform(values, losses.begin(),
                         [factor = 1 / density.scale](double value) { return factor * value; });
  kernels::write_losses(nonlinearity, losses, losses.data());
  losses.resize(values.size());
  return losses;
}

}  // namespace

NegativeLogDensity to_negative_log_density(const Density& density) {
  if (!std::isnormal(density.scale)) {
    throw OptionError(
        std::format("densities: the scale must be finite and nonzero, got {}", density.scale));
  }
  switch (density.family) {
    case Family::logistic:
      return make_log_cosh_density(0.5);
    case Family::hyperbolic_secant:
      return make_log_cosh_density(1);
    case Family::laplace:
      return make_log_cosh_density(kLaplaceSharpness);
    case Family::student_t: {
      const double degrees_of_freedom =
          validate_shape(density, "the degrees of freedom of t", 0.1, 1000);
      return {{Nonlinearity::Kind::student, degrees_of_freedom},
              compute_log_beta_half(degrees_of_freedom / 2) + std::log(degrees_of_freedom) / 2};
    }
    case Family::generalised_gaussian: {
      const double power = validate_shape(density, "the power of gengauss", 0.1, 50);
      return {{Nonlinearity::Kind::power, power},
              std::numbers::ln2 + std::log(power) / power + compute_log_gamma(1 + 1 / power)};
    }
    case Family::learned:
      return make_spline_density(density.spline);
    case Family::custom:
      break;
  }
  if (!density.function) {
    throw OptionError(
        "densities: a custom density has no function; functions are not stored in a saved model");
  }
  return {{.kind = Nonlinearity::Kind::custom, .function = density.function}};
}

NonlinearityValues evaluate_nonlinearity(const Nonlinearity& nonlinearity,
                                         std::span<const double> values) {
  const Index count = std::ssize(values);
  std::vector<double> padded(round_up(count, kPanel));
  NonlinearityValues result{padded, padded, padded};
  std::ranges::copy(values, padded.begin());
  if (nonlinearity.kind == Nonlinearity::Kind::custom) {
    const auto as_row = [&](std::vector<double>& data) {
      return Rows<double>{data.data(), 1, count, count};
    };
    (*nonlinearity.function)(
        {as_row(padded), as_row(result.losses), as_row(result.scores), as_row(result.slopes)});
  } else {
    kernels::write_losses(nonlinearity, padded, result.losses.data());
    kernels::apply_nonlinearity(nonlinearity, std::span<const double>(padded), result.scores.data(),
                                result.slopes.data());
  }
  for (auto* output : {&result.losses, &result.scores, &result.slopes}) output->resize(count);
  return result;
}

double compute_mean_loss(const Nonlinearity& nonlinearity, std::span<const double> values) {
  constexpr std::size_t kChunk = 1024;
  std::array<double, kChunk> padded{};
  std::array<double, kChunk> scores{};
  double sum = 0;
  for (std::size_t first = 0; first < values.size(); first += kChunk) {
    const auto chunk = values.subspan(first, std::min(kChunk, values.size() - first));
    if (nonlinearity.kind == Nonlinearity::Kind::custom) {
      for (const double loss : evaluate_nonlinearity(nonlinearity, chunk).losses) sum += loss;
      continue;
    }
    std::ranges::copy(chunk, padded.begin());
    sum += kernels::apply_nonlinearity(nonlinearity,
                                       std::span<const double>(padded.data(), chunk.size()),
                                       scores.data(), nullptr)
               .loss;
  }
  return sum / static_cast<double>(values.size());
}

Density make_default_density(bool is_super_gaussian) {
  if (is_super_gaussian)
    return {.family = Family::hyperbolic_secant, .scale = 2 / std::numbers::pi};
  const double variance = 2 * std::tgamma(0.75) / std::tgamma(0.25);
  return {.family = Family::generalised_gaussian, .shape = 4, .scale = 1 / std::sqrt(variance)};
}

Density parse_density(std::string_view text) {
  if (text == "logistic") return {.family = Family::logistic};
  if (text == "sech") return {.family = Family::hyperbolic_secant};
  if (text == "laplace") return {.family = Family::laplace};
  const std::string_view name = text.substr(0, text.find(':'));
  if ((name == "t" || name == "gengauss") && name.size() < text.size()) {
    Density density{.family = name == "t" ? Family::student_t : Family::generalised_gaussian};
    const std::string_view number = text.substr(name.size() + 1);
    const auto [end, error] = std::from_chars(number.begin(), number.end(), density.shape);
    if (error == std::errc{} && end == number.end()) {
      to_negative_log_density(density);
      return density;
    }
  }
  throw OptionError(std::format(
      "densities: '{}' is not one of logistic, sech, laplace, t:DEGREES and gengauss:POWER", text));
}

std::vector<double> log_density(const Density& density, std::span<const double> values) {
  const NegativeLogDensity negative_log_density = to_negative_log_density(density);
  const double constant = negative_log_density.constant + std::log(std::abs(density.scale));
  std::vector<double> result = compute_losses(density, negative_log_density.nonlinearity, values);
  for (std::size_t k = 0; k < result.size(); ++k) {
    // The result of the kernels is unspecified for NaN.
    const double finite = -result[k] - constant;
    result[k] = std::isfinite(values[k]) ? finite : -std::abs(values[k]);
  }
  return result;
}

std::vector<double> score(const Density& density, std::span<const double> values) {
  std::vector<double> result =
      evaluate_standardised(density, to_negative_log_density(density).nonlinearity, values).scores;
  for (double& value : result) value /= density.scale;
  return result;
}

}  // namespace unmix
