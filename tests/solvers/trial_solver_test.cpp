// A solver with a new kind of sum needs only its own request: FOBI (Cardoso 1989) as the example.
#include <gtest/gtest.h>

#include <Eigen/Eigenvalues>

#include "solvers/solver_table.h"
#include "solvers/test_mixture.h"
#include "unmix/measures.h"

namespace unmix {
namespace {

/// E |z|^2 z z^T.
class FourthMomentRequest final : public TypedRequest<FourthMomentRequest> {
 public:
  [[nodiscard]] std::string_view get_name() const override { return "the fourth moments"; }
  [[nodiscard]] Index get_sum_count() const override { return 4; }
  [[nodiscard]] Index estimate_work_per_sample() const override { return 8; }

  template <class T>
  void add_tile(Panels<const T> tile, double* sums) const {
    for (Index panel = 0; panel < tile.n_panels; ++panel) {
      for (Index column = 0; column < kPanel; ++column) {
        const Eigen::Vector2d sample(tile.at(0, panel)[column], tile.at(1, panel)[column]);
        Eigen::Map<Eigen::Matrix2d>(sums) += sample.squaredNorm() * sample * sample.transpose();
      }
    }
  }

  [[nodiscard]] static Eigen::Matrix2d make_result(std::span<const double> sums,
                                                   Index sample_count) {
    return Eigen::Map<const Eigen::Matrix2d>(sums.data()) / static_cast<double>(sample_count);
  }
};

Solution solve_fobi(Problem& problem, const Matrix& /*start*/, double /*tolerance*/) {
  Eigen::SelfAdjointEigenSolver<Eigen::Matrix2d> solver;
  solver.computeDirect(problem.samples.compute_result(FourthMomentRequest(), problem.thread_pool));
  return {.unmixing = solver.eigenvectors().transpose(), .converged = true};
}

TEST(TrialSolver, SeparatesWithItsOwnRequestInMemoryAndFromAScratchFile) {
  constexpr Solver kFobi{.method = {}, .solve = solve_fobi};
  Matrix sources = make_random_matrix(2, 200'000, 1);
  sources.row(0) = sources.row(0).array().pow(5).matrix();
  const Matrix mixing{{4, 1}, {2, 1}};
  const Matrix channels = multiply_reference(mixing, sources);
  const Options options;
  ThreadPool thread_pool(options.execution);
  for (const Index memory : {Index{1} << 20, Index{1} << 30}) {
    const WhitenedData data = whiten(*as_recording(channels), {.memory = memory});
    Problem problem(*data.samples, {}, options, thread_pool);
    const Matrix rotation = kFobi.solve(problem, {}, 0).unmixing;
    EXPECT_LT(amari_error(multiply_reference(rotation, data.whitening.whitening), mixing), 0.05);
  }
}

TEST(TrialSolver, SeesABreakAtEachExcludedRange) {
  const TestMixture mixture;
  const auto layout = ArrayLayout::planar(ValueType::float64, kSampleCount, kSourceCount);
  const RecordingPtr recording = array_recording(
      mixture.channels.data(), layout, {.sampling_rate = 250, .breaks = {1000, 2050, 4000}});
  const WhitenedData data =
      whiten(*recording, {.leave_out = {{0, 100}, {2000, 2100}}, .screen_glitches = false});
  EXPECT_EQ(data.breaks, (std::vector<Index>{900, 1900, 3800}));
  EXPECT_EQ(data.sampling_rate, 250);
}

}  // namespace
}  // namespace unmix
