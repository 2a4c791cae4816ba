#include "unmix/causal.h"

#include <gmock/gmock.h>

#include "core/random.h"
#include "measures/signals.h"

namespace unmix {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// 3 -> 1 -> 0 <- 3, 0 -> 2, and 4 is isolated.
Matrix make_true_effects() {
  Matrix effects = Matrix::Zero(5, 5);
  effects(1, 3) = 2;
  effects(0, 1) = -1;
  effects(0, 3) = 0.5;
  effects(2, 0) = 0.8;
  return effects;
}

Matrix simulate_data(Index n_samples) {
  Random random(3);
  Matrix values = Matrix::NullaryExpr(5, n_samples, [&] { return random.draw_signed_uniform(); });
  for (const Index child : {1, 0, 2}) {
    values.row(child) += make_true_effects().row(child).lazyProduct(values).eval();
  }
  return values;
}

TEST(FindCauses, RecoversTrueGraph) {
  const Matrix values = simulate_data(800);
  // The kernel method is omitted: as in the lingam package, it orders the last variable of such a
  // strong chain first.
  for (const std::string_view method : {"search", "direct", "ica"}) {
    const CausalResult result =
        find_causes(*as_recording(values), {.method = parse_enum<CausalMethod>(method)});
    EXPECT_EQ(result.edges.size(), 4) << method;
    EXPECT_LT((result.graph.effects - make_true_effects()).norm(), 0.15) << method;
    EXPECT_NEAR(result.total_effects(2, 3), -1.2, 0.1) << method;
    EXPECT_TRUE(result.findings.empty()) << method;
  }
}

TEST(FindCauses, IsBitIdenticalAcrossThreadCounts) {
  const Matrix values = simulate_data(300);
  CausalOptions options{.n_resamples = 5};
  options.execution.n_threads = 1;
  const std::string single_thread_json =
      causal_to_json(find_causes(*as_recording(values), options));
  options.execution.n_threads = 4;
  EXPECT_EQ(causal_to_json(find_causes(*as_recording(values), options)), single_thread_json);
}

TEST(FindCauses, BootstrapIsInterruptible) {
  const Matrix values = simulate_data(300);
  CausalOptions options{.n_resamples = 100'000};
  options.execution = {.n_threads = 2, .should_stop = [n = 0]() mutable { return ++n > 2000; }};
  EXPECT_THROW(find_causes(*as_recording(values), options), Interrupted);
}

TEST(FindCauses, ExcludesForbiddenPathsOfAnyLength) {
  const Matrix values = simulate_data(800);
  CausalOptions options;
  options.prior.forbidden_paths = {{3, 2}};
  const CausalResult result = find_causes(*as_recording(values), options);
  EXPECT_EQ(result.total_effects(2, 3), 0);
  EXPECT_FALSE(result.checks.dependent_pairs.empty());
  EXPECT_THAT(render_causal_report(result), HasSubstr("still depend on each other"));
}

TEST(FindCauses, RejectsOversizedTableBeforeReading) {
  const double value = 0;
  const auto oversized_recording =
      array_recording(&value, {.n_samples = 1'000'000'000, .n_channels = 3});
  EXPECT_THAT([&] { find_causes(*oversized_recording); },
              ThrowsMessage<InputError>(HasSubstr("at most 2000")));
}

}  // namespace
}  // namespace unmix
