#include "solvers/likelihood.h"

#include "densities/contrast.h"
#include "densities/nonlinearities.h"
#include "solvers/assign_densities.h"
#include "solvers/initial_rotation.h"
#include "solvers/likelihood_objective.h"

namespace unmix {

Likelihood make_likelihood(Problem& problem, Matrix start) {
  const Options& options = problem.options;
  std::vector<Density> densities = options.densities;
  if (densities.empty()) {
    const Nonlinearity nonlinearity = make_contrast_terms(options).front().nonlinearity;
    if (!options.extended) {
      return {
          std::make_unique<LikelihoodObjective>(std::vector{nonlinearity}), std::move(start), {}};
    }
    auto objective = std::make_unique<ExtendedObjective>(nonlinearity, start.rows());
    return {std::move(objective), std::move(start), {}};
  }
  if (options.start.size() == 0) {
    start = assign_densities(
        problem, compute_initial_rotation(problem, start, problem.samples.get_sample_count()),
        densities);
  }
  densities.resize(start.rows(), Density(densities.front()));
  std::vector<Nonlinearity> nonlinearities;
  for (Density& density : densities) {
    density.scale = 1;  // The rows absorb the scale.
    nonlinearities.push_back(to_negative_log_density(density).nonlinearity);
  }
  return {std::make_unique<LikelihoodObjective>(std::move(nonlinearities)), std::move(start),
          std::move(densities)};
}

}  // namespace unmix
