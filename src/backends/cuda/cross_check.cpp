#include "backends/cuda/cross_check.h"
#include <format>

namespace unmix::cuda {
namespace {

std::vector<int> get_code_path_key(const PassRequest& request) {
  int kinds = 0;
  for (const Nonlinearity& nonlinearity : request.nonlinearities)
    kinds |= 1 << static_cast<int>(nonlinearity.kind);
  return {kinds,
          static_cast<int>(request.cross),
          static_cast<int>(request.curvature),
          static_cast<int>(request.warps.empty()),
          static_cast<int>(request.with_extrema),
          static_cast<int>(request.precision)};
}

void expect_match(std::string_view name, const Matrix& actual, const Matrix& expected) {
  // Far above the rounding error, since a value at the boundary of a learned density may round to
  // either side.
  constexpr double kTolerance = 1e-3;
  if (expected.size() == 0 || !expected.allFinite()) return;
  const double relative_error = (actual - expected).cwiseAbs().maxCoeff<Eigen::PropagateNaN>() /
                                (1 + expected.cwiseAbs().maxCoeff());
  if (relative_error <= kTolerance) return;
  throw Error(std::format(
      "the GPU disagrees with the CPU on a subsample: its {} differs by {:.2g} relative to the "
      "largest value. Fit on the CPU, and report this with the GPU model and the driver version",
      name, relative_error));
}

}  // namespace

bool CrossCheck::is_unchecked(const PassRequest& request) const {
  return !checked_.contains(get_code_path_key(request));
}

void CrossCheck::compare_statistics(const PassRequest& request, const PassStatistics& actual,
                                    ThreadPool& thread_pool) {
  const auto [loss, slope, squared_score, cross, curvature, counts, minimum, maximum] =
      expected_->compute_statistics(request, thread_pool);
  expect_match("loss", actual.loss, loss);
  expect_match("slope", actual.slope, slope);
  expect_match("squared score", actual.squared_score, squared_score);
  expect_match("gradient", actual.cross, cross);
  expect_match("curvature", actual.curvature, curvature);
  expect_match("histogram", actual.counts, counts);
  expect_match("minimum", actual.minimum, minimum);
  expect_match("maximum", actual.maximum, maximum);
  checked_.insert(get_code_path_key(request));
}

void CrossCheck::compare_covariance(const Matrix& actual, ThreadPool& thread_pool) const {
  expect_match("covariance", actual, expected_->compute_covariance(thread_pool));
}

}  // namespace unmix::cuda
