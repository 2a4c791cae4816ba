// Random matrices, reference matrix products, and conversions between matrices and recordings.
#pragma once

#include <cmath>
#include <limits>

#include "core/random.h"
#include "measures/signals.h"
#include "unmix/matrix.h"
#include "unmix/recording.h"

namespace unmix {

/// Entries in [-1, 1).
inline Matrix make_random_matrix(Index n_rows, Index n_columns, std::uint64_t seed) {
  Random random(seed);
  Matrix matrix(n_rows, n_columns);
  for (Index k = 0; k < matrix.size(); ++k) matrix.data()[k] = random.draw_signed_uniform();
  return matrix;
}

/// a b^T.
inline Matrix multiply_transposed_reference(const Matrix& a, const Matrix& b) {
  Matrix result(a.rows(), b.rows());
  const Index length = a.cols();
  for (Index i = 0; i < a.rows(); ++i) {
    for (Index j = 0; j < b.rows(); ++j) {
      const double* left = a.data() + i * length;
      const double* right = b.data() + j * length;
      double sum = 0;
      for (Index k = 0; k < length; ++k) sum += left[k] * right[k];
      result(i, j) = sum;
    }
  }
  return result;
}

inline Matrix multiply_reference(const Matrix& a, const Matrix& b) {
  return multiply_transposed_reference(a, b.transpose());
}

/// The maximum absolute elementwise difference; infinite if an entry is NaN or the shapes differ.
inline double compute_max_difference(const Matrix& a, const Matrix& b) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (a.rows() != b.rows() || a.cols() != b.cols()) return kInfinity;
  double max_difference = 0;
  for (Index k = 0; k < a.size(); ++k) {
    const double difference = std::abs(a.data()[k] - b.data()[k]);
    max_difference = std::isnan(difference) ? kInfinity : std::max(max_difference, difference);
  }
  return max_difference;
}

inline double compute_identity_error(const Matrix& square) {
  return compute_max_difference(square, Matrix::Identity(square.rows(), square.rows()));
}

inline Matrix read_all_channels(const RecordingPtr& recording) {
  Matrix channels(recording->n_channels(), recording->n_samples());
  copy_to_array(*recording, channels.data(),
                ArrayLayout::planar(ValueType::float64, channels.cols(), channels.rows()));
  return channels;
}

}  // namespace unmix
