#include <gtest/gtest.h>

#include <thread>

#include "core/random.h"
#include "linalg/linalg.h"
#include "measures/signals.h"
#include "unmix/stability.h"

namespace unmix {
namespace {

/// Three uniform sources in nine channels, each channel with nearly Gaussian noise of a different
/// amplitude.
Matrix make_noisy_mixture() {
  Random random(5);
  const auto draw_uniform = [&] { return random.draw_signed_uniform(); };
  const Matrix mixing = Matrix::NullaryExpr(9, 3, draw_uniform);
  const Matrix noise = Matrix::NullaryExpr(
      9, 3000, [&] { return draw_uniform() + draw_uniform() + draw_uniform() + draw_uniform(); });
  return compute_product(mixing, Matrix::NullaryExpr(3, 3000, draw_uniform)) +
         Vector::LinSpaced(9, 0.002, 0.03).asDiagonal() * noise;
}

Options make_run_options(int n_runs, int n_threads) {
  Options options;
  options.n_runs = n_runs;
  options.preparation.auto_components = true;
  options.execution.n_threads = n_threads;
  return options;
}

TEST(Runs, AreStableAndBitwiseIdenticalForAnyThreadCount) {
  const Matrix data = make_noisy_mixture();
  const Result serial = fit(*as_recording(data), make_run_options(4, 1));
  ASSERT_EQ(serial.model.n_components(), 3);
  EXPECT_TRUE(serial.summary.converged);
  EXPECT_GT(serial.stability.index.minCoeff(), 0.95);
  EXPECT_EQ(serial.stability.cluster_sizes, std::vector<Index>(3, 4));
  for (const int n_threads : {2, 8}) {
    const Result parallel = fit(*as_recording(data), make_run_options(4, n_threads));
    EXPECT_EQ(parallel.model.unmixing, serial.model.unmixing);
    EXPECT_EQ(parallel.stability.index, serial.stability.index);
  }
}

TEST(Runs, CallShouldStopOnlyOnCallingThread) {
  const Matrix data = make_noisy_mixture();
  Options options = make_run_options(5000, 3);
  options.execution.should_stop = [caller = std::this_thread::get_id(), n = 0]() mutable {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    return ++n > 300;
  };
  EXPECT_THROW(fit(*as_recording(data), options), Interrupted);
}

TEST(MatchComponents, RecoversPermutationAndSign) {
  const Matrix data = make_noisy_mixture();
  const Model model = fit(*as_recording(data), make_run_options(1, 1)).model;
  Model other = model;
  other.unmixing = -model.unmixing({2, 0}, Eigen::indexing::all);
  other.mixing = -model.mixing(Eigen::indexing::all, {2, 0});
  const std::vector<Match> matches = match_components(model, other);
  ASSERT_EQ(matches.size(), 2);
  EXPECT_EQ(matches[0].second, 1);
  EXPECT_EQ(matches[1].first, 2);
  EXPECT_NEAR(matches[1].source_correlation, -1, 1e-9);
  EXPECT_NEAR(matches[1].pattern_correlation, -1, 1e-9);
}

}  // namespace
}  // namespace unmix
