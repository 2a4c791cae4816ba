#pragma once

#include "optimization/objective.h"

namespace unmix {

/// The likelihood objective selected by the options, with initial rows matched to its densities.
struct Likelihood {
  std::unique_ptr<Objective> objective;
  Matrix start;
  std::vector<Density> densities;
};

Likelihood make_likelihood(Problem& problem, Matrix start);

}  // namespace unmix
