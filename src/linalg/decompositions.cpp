#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/LU>

#include "linalg/linalg.h"

namespace unmix {
namespace {

// Eigen's decompositions are tuned for column-major storage.
using ColumnMajorMatrix = Eigen::MatrixXd;

// A larger matrix is inverted in blocks, so that the kernels do most of the work.
constexpr Index kMaxEigenSize = 48;

}  // namespace

Eigensystem compute_symmetric_eigensystem(const Matrix& symmetric) {
  if (symmetric.size() == 0) return {};
  const Eigen::SelfAdjointEigenSolver<ColumnMajorMatrix> solver{ColumnMajorMatrix(symmetric)};
  return {solver.eigenvalues().reverse(), solver.eigenvectors().rowwise().reverse().transpose()};
}

std::optional<Matrix> compute_cholesky(const Matrix& symmetric) {
  const Eigen::LLT<ColumnMajorMatrix> factors{ColumnMajorMatrix(symmetric)};
  if (factors.info() != Eigen::Success) return std::nullopt;
  const ColumnMajorMatrix lower = factors.matrixL();
  return lower.allFinite() ? std::optional<Matrix>(lower) : std::nullopt;
}

Matrix invert_lower_triangular(const Matrix& lower, ThreadPool* thread_pool) {
  const Index size = lower.rows();
  if (size <= kMaxEigenSize) {
    const ColumnMajorMatrix factor = lower;
    ColumnMajorMatrix result = ColumnMajorMatrix::Identity(size, size);
    factor.triangularView<Eigen::Lower>().solveInPlace(result);
    return result;
  }
  const Index head = size / 2;
  const Index tail = size - head;
  const Matrix first = invert_lower_triangular(lower.topLeftCorner(head, head), thread_pool);
  const Matrix second = invert_lower_triangular(lower.bottomRightCorner(tail, tail), thread_pool);
  Matrix result(size, size);
  result << first, Matrix::Zero(head, tail),
      -compute_product(second,
                       compute_product(lower.bottomLeftCorner(tail, head), first, thread_pool),
                       thread_pool),
      second;
  return result;
}

Matrix invert_matrix(const Matrix& square, ThreadPool* thread_pool) {
  const Eigen::PartialPivLU<ColumnMajorMatrix> factors{ColumnMajorMatrix(square)};
  if (square.rows() <= kMaxEigenSize) return ColumnMajorMatrix(factors.inverse());
  const Matrix lower = factors.matrixLU().triangularView<Eigen::UnitLower>();
  const Matrix upper_transposed = factors.matrixLU().transpose().triangularView<Eigen::Lower>();
  return compute_product(invert_lower_triangular(upper_transposed, thread_pool).transpose(),
                         invert_lower_triangular(lower, thread_pool), thread_pool) *
         factors.permutationP();
}

double compute_log_abs_determinant(const Matrix& square) {
  const Eigen::PartialPivLU<ColumnMajorMatrix> factors{ColumnMajorMatrix(square)};
  return factors.matrixLU().diagonal().array().abs().log().sum();
}

}  // namespace unmix
