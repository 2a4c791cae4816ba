// Helpers for the tests of all back ends: data, one request of each kind, and comparisons.
#pragma once

#include <gtest/gtest.h>

#include "backends/samples.h"
#include "matrices.h"
#include "reference_formulas.h"
#include "unmix/fit.h"

namespace unmix::backend_checks {

/// A mixture of uniform and super-Gaussian sources, one channel per row.
inline Matrix make_mixture(Index n_channels, Index n_samples) {
  Matrix sources = make_random_matrix(n_channels, n_samples, 1);
  for (Index row = 0; row < n_channels; row += 2)
    sources.row(row) = sources.row(row).array().cube();
  return multiply_reference(make_random_matrix(n_channels, n_channels, 2), sources);
}

/// Every built-in nonlinearity and every kind of sum, with more or fewer sources than dimensions.
inline std::vector<PassRequest> make_all_requests(Index n_dimensions) {
  const std::vector<Nonlinearity> nonlinearities = make_all_nonlinearities();
  const Matrix large_unmixing =
      make_random_matrix(std::ssize(nonlinearities), n_dimensions, 4).rowwise().normalized();
  const Matrix small_unmixing = large_unmixing.topRows(2);
  return {
      {large_unmixing, nonlinearities, PassRequest::Cross::sources, PassRequest::Curvature::slope},
      {large_unmixing, nonlinearities, PassRequest::Cross::samples,
       PassRequest::Curvature::squared_score},
      {.unmixing = large_unmixing,
       .nonlinearities = nonlinearities,
       .cross = PassRequest::Cross::samples,
       .precision = Precision::float64},
      {small_unmixing, {nonlinearities.back()}},
      {.unmixing = small_unmixing, .warps = {{0, 1, -2, 30}, {0.5, 2, -0.5, 100}}},
      {.unmixing = small_unmixing.cwiseAbs(), .with_extrema = true}};
}

inline void expect_close(const Matrix& actual, const Matrix& expected, double tolerance) {
  ASSERT_EQ(actual.rows(), expected.rows());
  ASSERT_EQ(actual.cols(), expected.cols());
  EXPECT_TRUE(((actual - expected).array().abs() <= tolerance * (1 + expected.array().abs())).all())
      << "actual\n"
      << actual << "\nexpected\n"
      << expected;
}

/// Checks that two back ends hold the same samples and return the same statistics. A `tolerance` of
/// 0 requires exact equality.
inline void expect_same_samples(const Samples& actual, const Samples& expected, double tolerance) {
  ThreadPool thread_pool;
  ASSERT_EQ(actual.get_sample_count(), expected.get_sample_count());
  expect_close(actual.compute_covariance(thread_pool), expected.compute_covariance(thread_pool),
               tolerance);
  expect_close(actual.gather_values(Selection::make_stratified(100)),
               expected.gather_values(Selection::make_stratified(100)), tolerance);
  for (const PassRequest& request : make_all_requests(expected.get_dimension_count())) {
    const PassStatistics actual_statistics = actual.compute_statistics(request, thread_pool);
    const PassStatistics expected_statistics = expected.compute_statistics(request, thread_pool);
    for (const auto member :
         {&PassStatistics::loss, &PassStatistics::slope, &PassStatistics::squared_score,
          &PassStatistics::minimum, &PassStatistics::maximum}) {
      expect_close(actual_statistics.*member, expected_statistics.*member, tolerance);
    }
    expect_close(actual_statistics.cross, expected_statistics.cross, tolerance);
    expect_close(actual_statistics.curvature, expected_statistics.curvature, tolerance);
    // The CPU back end rounds the weight that each value adds to a bin.
    expect_close(actual_statistics.counts, expected_statistics.counts, tolerance == 0 ? 0 : 1e-3);
  }
}

/// The message of the error that `action` throws.
template <class Exception, class Action>
std::string get_error_message(const Action& action) {
  try {
    action();
  } catch (const Exception& error) {
    return error.what();
  }
  return "nothing was thrown";
}

}  // namespace unmix::backend_checks
