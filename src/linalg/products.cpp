#include "kernels/products.h"

#include <algorithm>

#include "core/thread_pool.h"
#include "linalg/linalg.h"

namespace unmix {
namespace {

// Below this many multiply-adds, a scalar loop is faster than packing panels.
constexpr Index kMinKernelWork = 300;

/// A matrix view whose entry (row, column) is data[row * row_stride + column * column_stride].
struct Operand {
  const double* data;
  Index n_columns;
  Index row_stride;
  Index column_stride;

  [[nodiscard]] double at(Index row, Index column) const {
    return data[row * row_stride + column * column_stride];
  }
};

void multiply_naive(const Matrix& a, const Operand& b, Matrix& result) {
  for (Index row = 0; row < a.rows(); ++row) {
    for (Index column = 0; column < b.n_columns; ++column) {
      double sum = 0;
      for (Index k = 0; k < a.cols(); ++k) sum += a(row, k) * b.at(k, column);
      result(row, column) = sum;
    }
  }
}

void multiply_one_panel(const Matrix& a, const Operand& b, Index panel, Matrix& result) {
  const Index first = panel * kPanel;
  const Index width = std::min(kPanel, b.n_columns - first);
  const Buffer<double> buffer(a.cols() + a.rows(), kPanel, kPanel);
  const Rows<double> in = buffer.get_rows().rows(0, a.cols());
  const Rows<double> out = buffer.get_rows().rows(a.cols(), a.rows());
  for (Index k = 0; k < a.cols(); ++k) {
    for (Index column = 0; column < width; ++column) in.row(k)[column] = b.at(k, first + column);
    std::fill(in.row(k) + width, in.row(k) + kPanel, 0.0);
  }
  kernels::multiply_matrices(view_rows(a), to_panels(in), to_panels(out),
                             kernels::MatrixStructure::full, width);
  for (Index row = 0; row < a.rows(); ++row) std::copy_n(out.row(row), width, &result(row, first));
}

/// Each panel of `b` is read before that of `result` is written, so `result` may alias `b`.
void multiply_by_panels(const Matrix& a, const Operand& b, Matrix& result,
                        ThreadPool* thread_pool) {
  const Index n_panels = divide_up(b.n_columns, kPanel);
  if (thread_pool != nullptr) {
    thread_pool->parallel_for(n_panels, 2 * a.size() * b.n_columns,
                              [&](Index panel, int) { multiply_one_panel(a, b, panel, result); });
  } else {
    for (Index panel = 0; panel < n_panels; ++panel) multiply_one_panel(a, b, panel, result);
  }
}

Matrix multiply_operands(const Matrix& a, const Operand& b, ThreadPool* thread_pool) {
  Matrix result(a.rows(), b.n_columns);
  if (a.size() * b.n_columns < kMinKernelWork) {
    multiply_naive(a, b, result);
  } else {
    multiply_by_panels(a, b, result, thread_pool);
  }
  return result;
}

}  // namespace

Matrix compute_product(const Matrix& a, const Matrix& b, ThreadPool* thread_pool) {
  return multiply_operands(a, {b.data(), b.cols(), b.cols(), 1}, thread_pool);
}

void multiply_in_place(const Matrix& square, Matrix& b, ThreadPool* thread_pool) {
  multiply_by_panels(square, {b.data(), b.cols(), b.cols(), 1}, b, thread_pool);
}

Matrix compute_product_transposed(const Matrix& a, const Matrix& b, ThreadPool* thread_pool) {
  return multiply_operands(a, {b.data(), b.rows(), 1, b.cols()}, thread_pool);
}

}  // namespace unmix
