#include "solvers/pair_search.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "linalg/linalg.h"
#include "measures/spacing_entropy.h"
#include "solvers/dependent_pairs.h"
#include "solvers/tuning.h"

namespace unmix {
namespace {

struct GivensRotation {
  double angle = 0;
  double gain = 0;
};

/// The summed entropy of `pair` at `n_angles` angles over 90 degrees, on every `stride`-th sample.
Vector compute_entropies_by_angle(const Matrix& sources, const DependentPair& pair, int n_angles,
                                  Index stride) {
  const Eigen::ArrayXf first = get_strided_row(sources, pair.first, stride).cast<float>();
  const Eigen::ArrayXf second = get_strided_row(sources, pair.second, stride).cast<float>();
  const float correlation = (first * second).mean();
  Eigen::ArrayXf turned(first.size());
  const auto compute_entropy = [&](int step) {
    const double angle = step * std::numbers::pi / 2 / n_angles;
    const auto cosine = static_cast<float>(std::cos(angle));
    const auto sine = static_cast<float>(std::sin(angle));
    const float scale = 1 / std::sqrt(std::max(1 + 2 * cosine * sine * correlation, 1e-6F));
    turned = scale * cosine * first + scale * sine * second;
    return estimate_spacing_entropy(std::span(turned.data(), turned.size()),
                                    tuning::kMinEntropySpacing);
  };
  Vector entropies(n_angles);
  for (int k = 0; k < n_angles; ++k)
    entropies[k] = compute_entropy(k) + compute_entropy(k + n_angles);
  return entropies;
}

/// Most dependent pairs in real data have no better angle, which a coarse search already shows.
bool is_optimal_on_coarse_grid(const Matrix& sources, const DependentPair& pair) {
  const Index stride = std::min<Index>(sources.cols() / tuning::kMinCoarseSearchSamples,
                                       tuning::kMaxCoarseSearchStride);
  if (stride < 2) return false;
  const Vector coarse =
      compute_entropies_by_angle(sources, pair, tuning::kSearchAngles / 2, stride);
  return coarse.segment(2, tuning::kSearchAngles / 2 - 3).minCoeff() >
         coarse[0] + tuning::kCoarseEntropyMargin;
}

/// The minimum-entropy rotation of `pair`, if it lies in a different basin from the current angle.
GivensRotation find_best_rotation(const Matrix& sources, const DependentPair& pair) {
  if (is_optimal_on_coarse_grid(sources, pair)) return {};
  const Vector entropies = compute_entropies_by_angle(sources, pair, tuning::kSearchAngles, 1);
  int best = 0;
  entropies.minCoeff(&best);
  if (best <= 1 || best == tuning::kSearchAngles - 1) return {};
  return {best * std::numbers::pi / 2 / tuning::kSearchAngles, entropies[0] - entropies[best]};
}

}  // namespace

bool rotate_to_min_entropy(Subsample& subsample, Matrix& unmixing, double min_gain) {
  const Index size = unmixing.rows();
  ThreadPool& thread_pool = subsample.get_problem().thread_pool;
  std::vector<bool> is_fresh(size, true);
  const Index n_search_samples = subsample.get_problem().modes.is_approximate
                                     ? tuning::kMaxSearchSamples / tuning::kApproximateSearchDivisor
                                     : tuning::kMaxSearchSamples;
  bool has_rotated = false;
  for (int sweep = 0; sweep < tuning::kMaxSearchSweeps; ++sweep) {
    const Matrix sources = subsample.compute_sources(unmixing, n_search_samples);
    std::vector<DependentPair> pairs =
        find_top_dependent_pairs(sources, size + tuning::kExtraSearchPairs, thread_pool);
    // With few samples the dependence test can miss a local minimum, and a single pair is cheap to
    // search.
    const bool is_screened = size > 2 || sources.cols() >= tuning::kMinPairScreeningSamples;
    std::erase_if(pairs, [&](const DependentPair& pair) {
      return (is_screened && pair.dependence < tuning::kMinPairDependence) ||
             !(is_fresh[pair.first] || is_fresh[pair.second]);
    });
    std::vector<GivensRotation> turns(pairs.size());
    thread_pool.parallel_for(
        std::ssize(pairs), 10'000 * sources.cols() * std::ssize(pairs),
        [&](Index k, int) { turns[k] = find_best_rotation(sources, pairs[k]); });

    // A rotation invalidates the others that share a row with it; the next sweep recomputes them.
    std::fill(is_fresh.begin(), is_fresh.end(), false);
    const double threshold = min_gain / std::sqrt(static_cast<double>(sources.cols()));
    for (auto rotation = turns.begin();
         !turns.empty() &&
         (rotation = std::ranges::max_element(turns, {}, &GivensRotation::gain))->gain > threshold;
         rotation->gain = 0) {
      const DependentPair& pair = pairs[rotation - turns.begin()];
      if (is_fresh[pair.first] || is_fresh[pair.second]) continue;
      is_fresh[pair.first] = is_fresh[pair.second] = has_rotated = true;
      rotate_row_pair(unmixing, pair.first, pair.second, rotation->angle);
    }
    unmixing.rowwise().normalize();
    if (size == 2 || std::ranges::count(is_fresh, true) == 0) break;
  }
  return has_rotated;
}

}  // namespace unmix
