#include "linalg/rotations.h"

#include <algorithm>
#include <cmath>

namespace unmix {

Matrix compute_rotation_exponential(const Matrix& antisymmetric, ThreadPool* thread_pool) {
  constexpr double kMaxAngle = 0.5;
  constexpr double kTolerance = 1e-11;
  Matrix square = compute_product(antisymmetric, antisymmetric, thread_pool);
  double angle = std::sqrt(square.norm());  // An upper bound on the rotation angles.
  double scale = 1;
  int n_squarings = 0;
  for (; angle > kMaxAngle && n_squarings < 64; angle /= 2, scale /= 2) ++n_squarings;
  square *= scale * scale;

  // Taylor's series, as even + D odd, where both are polynomials in D^2.
  Matrix even = Matrix::Identity(square.rows(), square.cols());
  Matrix odd = even;
  Matrix term = square / 2;
  double bound = angle * angle / 2;
  for (double order = 2;; order += 2) {
    even += term;
    odd += term / (order + 1);
    const double divisor = (order + 1) * (order + 2);
    bound *= angle * angle / divisor;
    if (!(bound > kTolerance) || order > 20) break;
    term = compute_product(term, square, thread_pool) / divisor;
  }
  Matrix result = even + scale * compute_product(antisymmetric, odd, thread_pool);
  for (int k = 0; k < n_squarings; ++k) result = compute_product(result, result, thread_pool);
  return result;
}

std::optional<Matrix> compute_inverse_square_root(const Matrix& symmetric,
                                                  ThreadPool* thread_pool) {
  const std::optional<Matrix> factor = compute_cholesky(symmetric);
  if (!factor) return std::nullopt;
  const Matrix whitening = invert_lower_triangular(*factor, thread_pool);
  return compute_product(compute_polar_factor(whitening, thread_pool).transpose(), whitening,
                         thread_pool);
}

}  // namespace unmix
