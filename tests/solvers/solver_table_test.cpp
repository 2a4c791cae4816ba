// Every entry of the solver table, through the whole pipeline.
#include <gtest/gtest.h>

#include "solvers/test_mixture.h"
#include "unmix/fit.h"
#include "unmix/measures.h"

namespace unmix {
namespace {

class EachSolver : public testing::TestWithParam<std::string_view> {
 protected:
  [[nodiscard]] Result fit_mixture() const { return fit(*as_recording(mixture.channels), options); }

  const TestMixture mixture;
  Options options{.method = parse_enum<Method>(GetParam())};
};

TEST_P(EachSolver, SeparatesSubAndSuperGaussianSources) {
  const Result result = fit_mixture();
  EXPECT_TRUE(result.summary.converged);
  EXPECT_LT(amari_error(result.model.unmixing, mixture.mixing), 0.1);
}

TEST_P(EachSolver, GivesTheSameBitsForAnyThreadCount) {
  options.execution.n_threads = 1;
  const Matrix expected = fit_mixture().model.unmixing;
  options.execution.n_threads = 3;
  EXPECT_EQ(compute_max_difference(fit_mixture().model.unmixing, expected), 0);
}

TEST_P(EachSolver, ReportsTheIterationLimit) {
  options.max_iterations = 1;
  EXPECT_EQ(fit_mixture().summary.termination_reason, TerminationReason::max_iterations);
}

TEST_P(EachSolver, RejectsAnOptionOfAnotherSolver) {
  options.deflation = options.method != Method::fastica;
  if (!options.deflation) options.learning_rate = 0.1;
  EXPECT_THROW(validate_options(options), OptionError);
}

INSTANTIATE_TEST_SUITE_P(Solvers, EachSolver, testing::ValuesIn(get_enum_names<Method>()));

}  // namespace
}  // namespace unmix
