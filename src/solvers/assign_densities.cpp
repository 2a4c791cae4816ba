#include "solvers/assign_densities.h"

#include <cmath>

#include "densities/nonlinearities.h"
#include "linalg/linalg.h"
#include "solvers/tuning.h"

namespace unmix {
namespace {

constexpr double kMaxCost = 1e9;

struct GainFit {
  Vector cost;
  Vector gain;
};

/// For each row, the gain that maximises its source's likelihood under `density`, and the loss at
/// that gain.
GainFit fit_gains(Subsample& subsample, const Matrix& rotation, const Density& density) {
  const NegativeLogDensity negative_log_density = to_negative_log_density(density);
  const bool may_be_skewed =
      density.family == Density::Family::custom || density.family == Density::Family::learned;
  GainFit best{Vector::Constant(rotation.rows(), kMaxCost), Vector::Ones(rotation.rows())};
  for (int level = -tuning::kAssignmentOctaves * tuning::kAssignmentGainsPerOctave;
       level <= tuning::kAssignmentOctaves * tuning::kAssignmentGainsPerOctave; ++level) {
    const double magnitude =
        std::exp2(static_cast<double>(level) / tuning::kAssignmentGainsPerOctave);
    for (const double gain : {magnitude, -magnitude}) {
      if (gain < 0 && !may_be_skewed) continue;
      const PassStatistics statistics = subsample.compute_pass_statistics(
          {.unmixing = gain * rotation, .nonlinearities = {negative_log_density.nonlinearity}});
      for (Index row = 0; row < rotation.rows(); ++row) {
        const double cost =
            statistics.loss[row] + negative_log_density.constant - std::log(magnitude);
        if (cost < best.cost[row]) {
          best.cost[row] = cost;
          best.gain[row] = gain;
        }
      }
    }
  }
  return best;
}

bool is_same_family(const Density& a, const Density& b) {
  return a.family == b.family && a.family != Density::Family::learned && a.shape == b.shape &&
         a.function == b.function;
}

}  // namespace

Matrix assign_densities(Problem& problem, const Matrix& rotation,
                        const std::vector<Density>& densities) {
  const Index size = rotation.rows();
  Matrix costs(size, size);
  Matrix gains(size, size);
  problem.with_subsample(tuning::kAssignmentSamples, [&](Subsample& subsample) {
    std::vector<GainFit> fits;
    for (const Density& density : densities) {
      const auto first_match = std::find_if(densities.data(), &density, [&](const Density& other) {
        return is_same_family(other, density);
      });
      fits.push_back(first_match == &density ? fit_gains(subsample, rotation, density)
                                             : fits[first_match - densities.data()]);
    }
    for (Index k = 0; k < size; ++k) {
      costs.row(k) = fits[k % std::ssize(fits)].cost;
      gains.row(k) = fits[k % std::ssize(fits)].gain;
    }
  });
  const std::vector<Index> rows = solve_assignment(costs);
  Matrix assigned(size, size);
  for (Index k = 0; k < size; ++k) assigned.row(k) = gains(k, rows[k]) * rotation.row(rows[k]);
  return assigned;
}

}  // namespace unmix
