// The Newton-Schulz iteration X <- (3 X - X X^T X) / 2 converges every singular value to 1. Scaling
// X according to a lower bound on the singular values halves the number of steps (Chen and Chow
// 2014).
#include <algorithm>
#include <cmath>

#include "core/thread_pool.h"
#include "kernels/products.h"
#include "linalg/rotations.h"

namespace unmix {
namespace {

constexpr int kMaxSteps = 120;  // Enough to raise a singular value from the rounding noise.
// Convergence is quadratic, so the last step squares an orthogonality error of this size.
constexpr double kFinalTolerance = 1e-7;
constexpr double kCoarseTolerance = 1e-2;

/// The estimated range of the singular values.
struct SingularValueRange {
  double minimum = 0;  ///< An estimate. Too high a value adds steps but loses no accuracy.
  double maximum = 0;  ///< An upper bound.
  bool has_correlated_rows = false;
};

/// Reads only the lower triangle of `gram`.
SingularValueRange estimate_singular_value_range(const Matrix& gram) {
  const auto size = static_cast<double>(gram.rows());
  const Eigen::RowVectorXd squares = gram.diagonal().cwiseMax(1e-30).transpose();
  const Eigen::RowVectorXd inverses = squares.cwiseInverse();
  Eigen::RowVectorXd absolute_sums = squares;
  double squared_norm = squares.squaredNorm();
  double squared_cosines = 0;
  for (Index row = 1; row < gram.rows(); ++row) {
    const auto products = gram.row(row).head(row);
    absolute_sums.head(row) += products.cwiseAbs();
    absolute_sums[row] += products.cwiseAbs().sum();
    squared_norm += 2 * products.squaredNorm();
    squared_cosines += 2 * products.cwiseAbs2().dot(inverses.head(row)) * inverses[row];
  }
  // Either norm bounds the largest eigenvalue. The margin covers their rounding.
  const double maximum =
      1.00001 * std::sqrt(std::min(std::sqrt(squared_norm), absolute_sums.maxCoeff()));
  const double min_row_norm = std::sqrt(squares.minCoeff());
  if (squared_cosines < 0.4 * size) return {std::max(0.7 * min_row_norm, 1e-3 * maximum), maximum};
  // The smallest singular value of a random matrix decreases with its size.
  return {std::max(min_row_norm / (2 * size), 3e-5 * maximum), maximum, true};
}

/// The matrix X, in the kernels' tile layout, and its Gram matrix X X^T.
template <class T>
class Iterate {
 public:
  Iterate(const Matrix& rows, double scale, ThreadPool* thread_pool)
      : n_rows_(rows.rows()),
        n_columns_(rows.cols()),
        thread_pool_(thread_pool),
        x_(Buffer<T>::make_tile(n_rows_, n_columns_)),
        next_(Buffer<T>::make_tile(n_rows_, n_columns_)),
        gram_(n_rows_, n_rows_),
        factor_(n_rows_, n_rows_) {
    const Index n_padding = x_.get_rows().n_columns - n_columns_;
    map_buffer(x_).leftCols(n_columns_) = (scale * rows).cast<T>();
    map_buffer(x_).rightCols(n_padding).setZero();
    map_buffer(next_).rightCols(n_padding).setZero();
    update_gram();
  }

  /// Only the lower triangle is defined.
  [[nodiscard]] const Matrix& get_gram() const { return gram_; }

  /// Iterates until the orthogonality error before a step is at most `tolerance`.
  Matrix orthogonalise_rows(const SingularValueRange& range, double tolerance) {
    double minimum = range.minimum;
    double maximum = range.maximum;
    for (int n_steps = 1;; ++n_steps) {
      const double error = compute_orthogonality_error();
      if (error < 1) {
        minimum = std::max(minimum, std::sqrt(1 - error));
        maximum = std::min(maximum, std::sqrt(1 + error));
      }
      // This cubic has the maximum 1, and maps `minimum` and `maximum` to the same value.
      const double gain =
          std::sqrt(3 / (maximum * maximum + maximum * minimum + minimum * minimum));
      const double linear = 1.5 * gain;
      const double cubic = 0.5 * gain * gain * gain;
      apply_step(linear, cubic);
      if (!(error > tolerance) || n_steps == kMaxSteps) break;
      minimum = std::min(minimum * (linear - cubic * minimum * minimum), 1.0);
      maximum = 1;
      update_gram();
    }
    return map_buffer(x_).leftCols(n_columns_).template cast<double>();
  }

 private:
  using Square = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  static constexpr Index kBand = 8 * kernels::kRowGroup;

  static Eigen::Map<Square, 0, Eigen::OuterStride<>> map_buffer(const Buffer<T>& buffer) {
    const Rows<T> rows = buffer.get_rows();
    return {rows.data, rows.n_rows, rows.n_columns, Eigen::OuterStride<>(rows.stride)};
  }

  void update_gram() {
    for_each_band([&](Index first, Index count) {
      gram_.block(first, 0, count, first + count).setZero();
      kernels::add_row_products(
          to_panels(x_.get_rows().rows(first, count)),
          to_panels(x_.get_rows().rows(0, first + count)),
          view_rows(gram_).rows(first, count).slice_columns(0, first + count));
    });
  }

  /// The Frobenius norm of X X^T - I.
  [[nodiscard]] double compute_orthogonality_error() const {
    double sum = (gram_.diagonal().array() - 1).square().sum();
    for (Index row = 1; row < n_rows_; ++row) sum += 2 * gram_.row(row).head(row).squaredNorm();
    return std::sqrt(sum);
  }

  /// X <- (linear - cubic X X^T) X
  void apply_step(double linear, double cubic) {
    for_each_band([&](Index first, Index count) {
      factor_.block(first, 0, count, first + count) =
          (-cubic * gram_.block(first, 0, count, first + count)).template cast<T>();
      factor_.block(0, first, first, count) = factor_.block(first, 0, count, first).transpose();
    });
    factor_.diagonal().array() += static_cast<T>(linear);
    run_tasks(divide_up(n_columns_, kPanel), [&](Index panel) {
      kernels::multiply_matrices({factor_.data(), n_rows_, n_rows_, n_rows_},
                                 to_panels(x_.get_rows()).slice_panels(panel, 1),
                                 to_panels(next_.get_rows()).slice_panels(panel, 1),
                                 kernels::MatrixStructure::full, n_columns_ - panel * kPanel);
    });
    std::swap(x_, next_);
  }

  /// Calls `visit(first row, count)`, with the longest bands of the lower triangle first.
  template <class Visitor>
  void for_each_band(const Visitor& visit) {
    const Index n_bands = divide_up(n_rows_, kBand);
    run_tasks(n_bands, [&](Index task) {
      const Index first = (n_bands - 1 - task) * kBand;
      visit(first, std::min(kBand, n_rows_ - first));
    });
  }

  template <class Task>
  void run_tasks(Index n_tasks, const Task& task) {
    if (thread_pool_ == nullptr || n_tasks == 1) {
      for (Index index = 0; index < n_tasks; ++index) task(index);
      return;
    }
    thread_pool_->parallel_for(n_tasks, 2 * n_rows_ * n_rows_ * n_columns_,
                               [&](Index index, int) { task(index); });
  }

  Index n_rows_;
  Index n_columns_;
  ThreadPool* thread_pool_;
  Buffer<T> x_;
  Buffer<T> next_;
  Matrix gram_;
  Square factor_;
};

/// Scales `rows` to a maximum row norm of 1, so that their products are within float32's range.
template <class T>
Iterate<T> make_initial_iterate(const Matrix& rows, ThreadPool* thread_pool) {
  const double max_row_norm = rows.rowwise().norm().maxCoeff();
  if (max_row_norm > 0) return {rows, 1 / max_row_norm, thread_pool};
  return {Matrix::Identity(rows.rows(), rows.cols()), 1, thread_pool};
}

}  // namespace

Matrix approximate_polar_factor(const Matrix& rows, ThreadPool* thread_pool) {
  Iterate<float> x = make_initial_iterate<float>(rows, thread_pool);
  return x.orthogonalise_rows(estimate_singular_value_range(x.get_gram()), kCoarseTolerance);
}

Matrix compute_polar_factor(const Matrix& rows, ThreadPool* thread_pool) {
  constexpr Index kMinRowsForFloat32 = 128;
  if (rows.rows() >= kMinRowsForFloat32) {
    // Rows as correlated as random ones are far from any optimum, so float32 is accurate enough for
    // the many initial steps.
    Iterate<float> x = make_initial_iterate<float>(rows, thread_pool);
    if (const SingularValueRange range = estimate_singular_value_range(x.get_gram());
        range.has_correlated_rows) {
      return Iterate<double>(x.orthogonalise_rows(range, kCoarseTolerance), 1, thread_pool)
          .orthogonalise_rows({.minimum = 0.5, .maximum = 1.5}, kFinalTolerance);
    }
  }
  Iterate<double> x = make_initial_iterate<double>(rows, thread_pool);
  return x.orthogonalise_rows(estimate_singular_value_range(x.get_gram()), kFinalTolerance);
}

}  // namespace unmix
