#include "linalg/linalg.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "core/thread_pool.h"
#include "linalg/banded.h"
#include "linalg/leading_eigensystem.h"
#include "linalg/rotations.h"
#include "matrices.h"

namespace unmix {
namespace {

constexpr Index kMatrixSizes[] = {1, 2, 3, 11, 64, 97};

Matrix make_random_rotation(Index size) {
  return compute_polar_factor(make_random_matrix(size, size, 1));
}

/// Returns a symmetric matrix with the eigenvalues `values` and random eigenvectors.
Matrix make_symmetric_matrix(const Vector& values) {
  const Matrix axes = make_random_rotation(values.size());
  return multiply_transposed_reference(axes * values.asDiagonal(), axes);
}

Vector make_descending_values(Index size) { return Vector::LinSpaced(size, 0, -6).array().exp(); }

TEST(Product, MatchesReferenceAndIsBitIdenticalInParallel) {
  ThreadPool thread_pool({.n_threads = 3});
  for (const auto [m, k, n] :
       {std::array<Index, 3>{1, 1, 1}, {3, 5, 2}, {1, 700, 3}, {70, 1, 65}, {230, 229, 231}}) {
    const Matrix a = make_random_matrix(m, k, 1);
    const Matrix b = make_random_matrix(k, n, 2);
    const Matrix expected = multiply_reference(a, b);
    EXPECT_LT(compute_max_difference(compute_product(a, b), expected), 1e-12);
    EXPECT_LT(compute_max_difference(compute_product_transposed(a, b.transpose()), expected),
              1e-12);
    EXPECT_EQ(compute_max_difference(compute_product(a, b, &thread_pool), compute_product(a, b)),
              0);
    const Matrix square = make_random_matrix(k, k, 3);
    Matrix overwritten = b;
    multiply_in_place(square, overwritten, &thread_pool);
    EXPECT_LT(compute_max_difference(overwritten, multiply_reference(square, b)), 1e-12);
  }
}

TEST(Eigensystem, HasDescendingValuesAndOrthonormalVectors) {
  for (const Index size : kMatrixSizes) {
    Vector values = make_descending_values(size);
    values.tail(size / 3).setZero();
    const Matrix symmetric = make_symmetric_matrix(values);
    const Eigensystem actual = compute_symmetric_eigensystem(symmetric);
    EXPECT_LT(compute_max_difference(actual.values, values), 1e-12);
    EXPECT_LT(compute_identity_error(multiply_transposed_reference(actual.vectors, actual.vectors)),
              1e-12);
    EXPECT_LT(compute_max_difference(multiply_reference(actual.vectors, symmetric),
                                     values.asDiagonal() * actual.vectors),
              1e-12);
  }
}

TEST(Eigensystem, LeadingEigenpairsConvergeWithin12Products) {
  const Vector values = Vector::LinSpaced(150, 1, 150).array().square().inverse();
  const Matrix symmetric = make_symmetric_matrix(values);
  Index n_products = 0;
  const auto apply_operator = [&](const Matrix& rows) {
    ++n_products;
    return multiply_transposed_reference(rows, symmetric);
  };
  ThreadPool thread_pool;
  const Eigensystem actual = compute_leading_eigensystem(apply_operator, 150, 5, thread_pool);
  EXPECT_LT(compute_max_difference(actual.values, values.head(5)), 1e-4);
  EXPECT_LT(compute_identity_error(multiply_transposed_reference(actual.vectors, actual.vectors)),
            1e-12);
  EXPECT_LT(
      compute_max_difference(multiply_transposed_reference(
                                 multiply_reference(actual.vectors, symmetric), actual.vectors),
                             actual.values.asDiagonal().toDenseMatrix()),
      1e-12);
  EXPECT_LE(n_products, 12);
}

TEST(Decompositions, FactoriseAndInvertPositiveDefiniteMatrix) {
  for (const Index size : kMatrixSizes) {
    const Matrix symmetric = make_symmetric_matrix(make_descending_values(size));
    const Matrix lower = compute_cholesky(symmetric).value();
    EXPECT_TRUE(lower.isLowerTriangular(0));
    EXPECT_LT(compute_max_difference(multiply_transposed_reference(lower, lower), symmetric),
              1e-13);
    EXPECT_LT(compute_identity_error(multiply_reference(invert_lower_triangular(lower), lower)),
              1e-12);
    EXPECT_LT(compute_max_difference(
                  compute_inverse_square_root(symmetric).value(),
                  make_symmetric_matrix(make_descending_values(size).cwiseSqrt().cwiseInverse())),
              1e-9);
  }
}

TEST(Decompositions, RejectIndefiniteMatrix) {
  const Matrix indefinite{{1, 2}, {2, 1}};
  EXPECT_FALSE(compute_cholesky(indefinite));
  EXPECT_FALSE(compute_inverse_square_root(indefinite));
}

TEST(Inverse, AndDeterminantPivotAndDoNotOverflow) {
  EXPECT_EQ(
      compute_max_difference(invert_matrix(Matrix{{0, 2}, {4, 0}}), Matrix{{0, 0.25}, {0.5, 0}}),
      0);
  for (const Index size : kMatrixSizes) {
    const Vector gains = 1e10 * make_descending_values(size);
    const Matrix square = make_random_rotation(size) * gains.asDiagonal();
    EXPECT_LT(compute_identity_error(multiply_reference(invert_matrix(square), square)), 1e-10);
    EXPECT_NEAR(compute_log_abs_determinant(square), gains.array().log().sum(), 1e-9);
  }
}

TEST(Rotations, ExponentialRotatesEachPlaneByItsAngle) {
  const Matrix axes = make_random_rotation(12);
  for (const double max_angle : {0.0, 1e-6, 0.3, 2.0, 40.0}) {
    Matrix generator = Matrix::Zero(12, 12);
    Matrix plane_rotations = generator;
    for (Index k = 0; k < 12; k += 2) {
      const double angle = max_angle / static_cast<double>(k + 1);
      generator(k + 1, k) = -(generator(k, k + 1) = angle);
      plane_rotations(k + 1, k) = -(plane_rotations(k, k + 1) = std::sin(angle));
      plane_rotations(k, k) = plane_rotations(k + 1, k + 1) = std::cos(angle);
    }
    EXPECT_LT(compute_max_difference(
                  compute_rotation_exponential(
                      multiply_transposed_reference(multiply_reference(axes, generator), axes)),
                  multiply_transposed_reference(multiply_reference(axes, plane_rotations), axes)),
              1e-9);
  }
}

TEST(Rotations, TheNearestOrthogonalMatrixIsThePolarFactor) {
  for (const Index size : kMatrixSizes) {
    const Matrix rotation = make_random_rotation(size).transpose();
    EXPECT_LT(compute_identity_error(multiply_transposed_reference(rotation, rotation)), 1e-13);
    const Matrix symmetric_factor =
        make_symmetric_matrix(1e3 * make_descending_values(size).cwiseAbs2());
    EXPECT_LT(compute_max_difference(
                  compute_polar_factor(multiply_reference(symmetric_factor, rotation)), rotation),
              1e-9);
  }
}

TEST(PolarFactor, OrthogonalisesLargeRandomMatrixBitIdenticallyInParallel) {
  const Matrix rows = make_random_matrix(135, 150, 1);
  const Matrix nearest = compute_polar_factor(rows);
  EXPECT_LT(compute_max_difference(multiply_transposed_reference(nearest, nearest),
                                   Matrix::Identity(135, 135)),
            1e-13);
  const Matrix symmetric_factor = multiply_transposed_reference(rows, nearest);
  EXPECT_LT(compute_max_difference(symmetric_factor, symmetric_factor.transpose()), 1e-3);
  ThreadPool thread_pool({.n_threads = 3});
  thread_pool.run_tasks(3, [](Index, int) {
  });  // Starts the workers, which lowers the work threshold of `parallel_for`.
  EXPECT_EQ(compute_max_difference(compute_polar_factor(rows, &thread_pool), nearest), 0);
}

TEST(ApproximatePolarFactor, IsCloseToThePolarFactorAtAnyScale) {
  for (const double scale : {1e-60, 1.0, 1e60}) {
    const Matrix rows = scale * make_random_matrix(40, 45, 1);
    EXPECT_LT(compute_max_difference(approximate_polar_factor(rows), compute_polar_factor(rows)),
              1e-4)
        << scale;
  }
}

TEST(Assignment, MinimisesCostOverAllPermutations) {
  for (Index seed = 0; seed < 40; ++seed) {
    const Matrix cost = make_random_matrix(1 + seed % 6, 6, seed);
    const auto compute_total_cost = [&](const std::vector<Index>& columns) {
      double sum = 0;
      for (Index row = 0; row < cost.rows(); ++row) sum += cost(row, columns[row]);
      return sum;
    };
    std::vector<Index> columns{0, 1, 2, 3, 4, 5};
    double min_cost = compute_total_cost(columns);
    while (std::ranges::next_permutation(columns).found)
      min_cost = std::min(min_cost, compute_total_cost(columns));
    EXPECT_EQ(compute_total_cost(solve_assignment(cost)), min_cost);
  }
}

TEST(BandedMatrix, MatchesDenseMatrix) {
  constexpr int kSize = 9;
  const auto to_dense = [](const BandedMatrix<kSize>& banded) {
    Matrix matrix = Matrix::Zero(kSize, kSize);
    for (int i = 0; i < kSize; ++i) {
      for (int d = 0; d < std::min(4, kSize - i); ++d) {
        matrix(i, i + d) = matrix(i + d, i) = banded.bands(i, d);
      }
    }
    return matrix;
  };
  const auto make_random_bands = [](int seed) {
    Matrix bands = make_random_matrix(kSize, 4, seed);
    for (int d = 1; d < 4; ++d) bands.col(d).tail(d).setZero();
    return bands;
  };
  BandedMatrix<kSize> banded{make_random_bands(1)};
  banded.bands.col(0).array() += 8;
  const BandedMatrix<kSize> other{make_random_bands(2)};
  const Matrix matrix = to_dense(banded);
  const Matrix x = make_random_matrix(kSize, 1, 3);

  EXPECT_LT(compute_max_difference(banded.multiply_vector(x), multiply_reference(matrix, x)),
            1e-14);
  banded.factorise();
  EXPECT_LT(compute_max_difference(banded.solve(multiply_reference(matrix, x)), x), 1e-14);
  EXPECT_NEAR(banded.compute_solution_trace(other),
              multiply_reference(invert_matrix(matrix), to_dense(other)).trace(), 1e-14);
}

}  // namespace
}  // namespace unmix
