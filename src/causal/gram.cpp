#include "causal/gram.h"

#include <algorithm>
#include <cmath>
#include <unsupported/Eigen/SpecialFunctions>

#include "core/buffer.h"
#include "linalg/linalg.h"

namespace unmix::causal {
namespace {

/// Returns G, with G^T G the kernel matrix, by a pivoted incomplete Cholesky decomposition.
Matrix compute_gram_factor(const Vector& values, double width) {
  constexpr double kPivotTolerance = 1e-12;
  constexpr Index kMaxRank = 400;
  Matrix factor(0, values.size());
  Vector residual_diagonal = Vector::Ones(values.size());
  for (Index pivot = 0;
       factor.rows() < kMaxRank && residual_diagonal.maxCoeff(&pivot) > kPivotTolerance;) {
    Vector next = (-0.5 * ((values.array() - values[pivot]) / width).square()).exp();
    for (const auto& earlier : factor.rowwise()) next -= earlier[pivot] * earlier;
    next /= std::sqrt(residual_diagonal[pivot]);
    residual_diagonal -= next.cwiseAbs2();
    factor.conservativeResize(factor.rows() + 1, Eigen::NoChange);
    factor.bottomRows<1>() = next.transpose();
  }
  return factor;
}

/// F, with F^T F = K (K + n kappa / 2)^-1. The width and kappa are those of Bach and Jordan.
Matrix compute_smoother(const Vector& values) {
  const bool is_long = values.size() > 1000;
  const Matrix factor = compute_gram_factor(values, is_long ? 0.5 : 1);
  Matrix inner = compute_product_transposed(factor, factor);
  inner.diagonal().array() += static_cast<double>(values.size()) * (is_long ? 2e-3 : 2e-2) / 2;
  return compute_product(invert_lower_triangular(compute_cholesky(inner).value()), factor);
}

/// The square root of half the median squared distance between unequal values among the first 100.
/// Scans further until it finds an unequal pair.
double compute_median_bandwidth(const Vector& values) {
  std::vector<double> distances;
  for (Index i = 0; i < values.size() && (i < 100 || distances.empty()); ++i) {
    for (Index j = 0; j < std::min<Index>(i, 100); ++j) {
      if (values[i] != values[j]) distances.push_back(std::pow(values[i] - values[j], 2));
    }
  }
  if (distances.empty()) return 1;
  std::ranges::sort(distances);
  return std::sqrt((distances[(distances.size() - 1) / 2] + distances[distances.size() / 2]) / 4);
}

/// For each pair of centred kernel matrices, the off-diagonal sum of their squared elementwise
/// product.
Matrix sum_squared_products(const std::vector<Matrix>& factors, ThreadPool& thread_pool) {
  constexpr Index kBandRows = 8;
  const Index n_variables = std::ssize(factors);
  const Index n_samples = factors.front().cols();
  Matrix sums = Matrix::Zero(n_variables, n_variables);
  Matrix squares;
  for (Index first = 0; first < n_samples; first += kBandRows) {
    const Index count = std::min(kBandRows, n_samples - first);
    squares.resize(n_variables, count * n_samples);
    thread_pool.run_tasks(n_variables, [&](Index variable, int /*worker*/) {
      const Matrix& factor = factors[variable];
      Matrix band = compute_product(factor.middleCols(first, count).transpose(), factor);
      band.diagonal(first).setZero();
      squares.row(variable) = Eigen::Map<Vector>(band.data(), band.size()).cwiseAbs2();
    });
    sums += compute_product_transposed(squares, squares, &thread_pool);
  }
  return sums;
}

}  // namespace

KernelInformation::KernelInformation(const Vector& values)
    : smoother_(compute_smoother(values)),
      overlap_(compute_product_transposed(smoother_, smoother_)) {}

double KernelInformation::compute_mutual_information(const Vector& other) const {
  const KernelInformation second(other);
  const Matrix cross = compute_product_transposed(smoother_, second.smoother_);
  const Matrix coupling = compute_product(
      overlap_, compute_product_transposed(compute_product(cross, second.overlap_), cross));
  return -compute_log_abs_determinant(Matrix::Identity(coupling.rows(), coupling.rows()) -
                                      coupling) /
         2;
}

Matrix run_hsic_tests(const Matrix& rows, ThreadPool& thread_pool) {
  const auto n = static_cast<double>(rows.cols());
  std::vector<Matrix> factors(rows.rows());
  Vector mean_kernel(rows.rows());  // Off the diagonal.
  thread_pool.run_tasks(rows.rows(), [&](Index i, int /*worker*/) {
    factors[i] = compute_gram_factor(rows.row(i), compute_median_bandwidth(rows.row(i)));
    const Vector centre = factors[i].rowwise().mean();
    mean_kernel[i] = (n * centre.squaredNorm() - 1) / (n - 1);
    factors[i].colwise() -= centre;
  });
  const Matrix variances = sum_squared_products(factors, thread_pool) * 2 * (n - 4) * (n - 5) /
                           (n * n * (n - 1) * (n - 1) * (n - 2) * (n - 3));
  Matrix p_values = Matrix::Zero(rows.rows(), rows.rows());
  thread_pool.run_tasks(rows.rows(), [&](Index i, int /*worker*/) {
    for (Index j = 0; j < i; ++j) {
      const double hsic =
          compute_product_transposed(factors[i], factors[j]).squaredNorm() / (n * n);
      const double mean = (1 - mean_kernel[i]) * (1 - mean_kernel[j]) / n;
      const double rate = mean / variances(i, j);
      p_values(i, j) = p_values(j, i) = compute_gamma_tail(mean * rate, hsic * rate);
    }
  });
  return p_values;
}

double compute_gamma_tail(double shape, double value) {
  return Eigen::numext::igammac(shape, value);
}

}  // namespace unmix::causal
