// Quality measures of an unmixing matrix.

#include <cmath>
#include <format>

#include "core/thread_pool.h"
#include "linalg/gram_schmidt.h"
#include "linalg/linalg.h"
#include "measures/dependence.h"
#include "measures/signals.h"
#include "unmix/measures.h"

namespace unmix {
namespace {

void validate_matrix(const Matrix& matrix, std::string_view name) {
  if (matrix.size() == 0) throw InputError(std::format("the {} matrix is empty", name));
  if (!matrix.allFinite()) {
    throw InputError(std::format("the {} matrix contains NaN or infinity", name));
  }
}

/// Loads the channels that `unmixing` applies to, and subtracts their means.
Matrix load_centred_signals(const Matrix& unmixing, const Recording& recording,
                            ThreadPool& thread_pool) {
  validate_matrix(unmixing, "unmixing");
  if (unmixing.cols() != recording.n_channels() || unmixing.rows() > unmixing.cols()) {
    throw InputError(
        std::format("the unmixing matrix is {} x {}, but for {} channels it must have one column "
                    "and at most one row per channel",
                    unmixing.rows(), unmixing.cols(), recording.n_channels()));
  }
  Matrix signals = load_signals(recording, thread_pool);
  for_each_signal(signals, thread_pool,
                  [&](Index row) { signals.row(row).array() -= signals.row(row).mean(); });
  return signals;
}

constexpr const char* kDependentRowsMessage =
    "the rows of the unmixing matrix are linearly dependent";

/// Replaces the centred `signals` with their principal components in the row space of `unmixing`,
/// and returns the square matrix that maps those components to the same sources.
Matrix reduce_to_span(const Matrix& unmixing, Matrix& signals, ThreadPool& thread_pool) {
  Matrix basis = unmixing;
  const Vector lengths = apply_gram_schmidt(basis);
  if (!(lengths.array() > 1e-14 * unmixing.rowwise().norm().array()).all()) {
    throw InputError(kDependentRowsMessage);
  }
  multiply_signals(basis, signals, thread_pool);
  const Matrix axes =
      compute_symmetric_eigensystem(compute_scatter_matrix(signals, thread_pool)).vectors;
  multiply_signals(axes, signals, thread_pool);
  return compute_product_transposed(unmixing, compute_product(axes, basis));
}

double compute_amari_error(const Matrix& unmixing, const Matrix& mixing, ThreadPool& thread_pool) {
  validate_matrix(unmixing, "unmixing");
  validate_matrix(mixing, "mixing");
  if (unmixing.cols() != mixing.rows()) {
    throw InputError(
        std::format("the unmixing matrix has {} columns and the mixing matrix {} rows; both must "
                    "equal the channel count",
                    unmixing.cols(), mixing.rows()));
  }
  Matrix gain = compute_product(unmixing, mixing, &thread_pool);
  // Row by row, since Eigen's column sums and maxima would use strided access.
  Vector sums = Vector::Zero(gain.cols());
  Vector maxima = Vector::Zero(gain.cols());
  double error = 0;
  for (auto row : gain.rowwise()) {
    row = row.cwiseAbs();
    error += row.sum() / row.maxCoeff() - 1;
    sums += row;
    maxima = maxima.cwiseMax(row.transpose());
  }
  error += (sums.array() / maxima.array() - 1).sum();
  if (std::isnan(error)) {
    throw InputError(
        "unmixing x mixing has a row or a column of zeros, so the Amari error is undefined");
  }
  return error / static_cast<double>(gain.rows() + gain.cols());
}

}  // namespace

double mutual_information_reduction(const Matrix& unmixing, const Recording& recording,
                                    const Execution& execution) {
  ThreadPool thread_pool(execution);
  Matrix signals = load_centred_signals(unmixing, recording, thread_pool);
  const bool is_square = unmixing.rows() == unmixing.cols();
  if (is_square) require_variation(signals, recording);
  const Matrix square = is_square ? unmixing : reduce_to_span(unmixing, signals, thread_pool);
  const double log_determinant = compute_log_abs_determinant(square);
  if (!std::isfinite(log_determinant)) throw InputError(kDependentRowsMessage);
  const double before = compute_entropy_sum(signals, thread_pool);
  multiply_signals(square, signals, thread_pool);
  return log_determinant + before - compute_entropy_sum(signals, thread_pool);
}

double amari_error(const Matrix& unmixing, const Matrix& mixing) {
  ThreadPool thread_pool;
  return compute_amari_error(unmixing, mixing, thread_pool);
}

double amari_error(const Matrix& unmixing, const Matrix& mixing, const Recording& mixtures,
                   const Execution& execution) {
  ThreadPool thread_pool(execution);
  Matrix sources = load_centred_signals(unmixing, mixtures, thread_pool);
  multiply_signals(unmixing, sources, thread_pool);
  Matrix scaled = unmixing;
  for (Index row = 0; row < scaled.rows(); ++row) {
    const double length = sources.row(row).norm();
    if (length == 0) throw InputError(std::format("component {} is constant", row));
    scaled.row(row) /= length;
  }
  return compute_amari_error(scaled, mixing, thread_pool);
}

}  // namespace unmix
