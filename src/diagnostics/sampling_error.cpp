#include "diagnostics/sampling_error.h"

#include <algorithm>
#include <cmath>

#include "densities/nonlinearities.h"
#include "diagnostics/tuning.h"
#include "preprocessing/time_series.h"

namespace unmix {
namespace {

/// The gradient's sums under the densities of `solution`. A user's function is never called.
PassRequest make_gradient_request(const Solution& solution) {
  PassRequest request{.unmixing = solution.unmixing,
                      .cross = PassRequest::Cross::sources,
                      .curvature = PassRequest::Curvature::squared_score};
  for (Index k = 0; k < solution.unmixing.rows(); ++k) {
    const Density& density = solution.densities[k];
    if (density.family == Density::Family::learned) {
      request.unmixing.row(k) /= density.scale;
      request.nonlinearities.push_back(to_negative_log_density(density).nonlinearity);
    } else {
      request.unmixing.row(k).normalize();
      request.nonlinearities.emplace_back();
    }
  }
  return request;
}

}  // namespace

Vector count_effective_samples(Problem& problem, const Matrix& unmixing) {
  const TimeSeries series = make_time_series(problem.samples, unmixing, problem.thread_pool);
  return is_autocorrelated(series) ? estimate_effective_sample_counts(series, problem.thread_pool)
                                   : Vector();
}

Index get_overall_sample_count(Vector effective_counts) {
  const auto decile =
      effective_counts.end() - 1 - effective_counts.size() / tuning::kEffectiveCountQuantileDivisor;
  std::nth_element(effective_counts.begin(), decile, effective_counts.end());
  return std::lround(*decile);
}

Matrix estimate_pairwise_inflation(Problem& problem, const Solution& solution,
                                   const Vector& effective_counts) {
  const Index sample_count = problem.samples.get_sample_count();
  const auto useful_length =
      static_cast<Index>(tuning::kCorrelationTimesPerBlock * static_cast<double>(sample_count) /
                         effective_counts.minCoeff());
  const Index length = std::min(sample_count / tuning::kGradientBlockCount,
                                std::max<Index>(useful_length, tuning::kMinGradientBlockLength));

  const PassRequest request = make_gradient_request(solution);
  const Index size = request.unmixing.rows();
  std::vector<Matrix> gradients;
  Vector slopes = Vector::Zero(size);
  Vector squared_scores = Vector::Zero(size);
  Vector diagonal = Vector::Zero(size);
  for (Index block = 0; block < tuning::kGradientBlockCount; ++block) {
    const Selection selection{
        .kind = Selection::Kind::listed,
        .size = length,
        .runs = {sample_count / length * block / tuning::kGradientBlockCount}};
    PassStatistics sums = problem.samples.select_subset(selection, problem.thread_pool)
                              ->compute_statistics(request, problem.thread_pool);
    slopes += sums.slope / tuning::kGradientBlockCount;
    squared_scores += sums.squared_score / tuning::kGradientBlockCount;
    diagonal += sums.cross.diagonal() / tuning::kGradientBlockCount;
    gradients.push_back(std::move(sums.cross));
  }

  // With h = E score', b = E score y and q = E score^2, the step of entry (i, j) is proportional to
  // h_j g_ij - b_i g_ji.
  Matrix inflation(size, size);
  problem.thread_pool.parallel_for(
      size, 16 * tuning::kGradientBlockCount * size * size, [&](Index i, int) {
        for (Index j = 0; j < size; ++j) {
          Eigen::Array<double, tuning::kGradientBlockCount, 1> steps;
          for (Index block = 0; block < tuning::kGradientBlockCount; ++block) {
            steps[block] =
                slopes[j] * gradients[block](i, j) - diagonal[i] * gradients[block](j, i);
          }
          const double block_variance =
              (steps - steps.mean()).square().sum() / (tuning::kGradientBlockCount - 1);
          const double sample_variance =
              slopes[j] * slopes[j] * squared_scores[i] +
              diagonal[i] * diagonal[i] * (squared_scores[j] - 2 * slopes[j] * diagonal[j]);
          const double ratio = static_cast<double>(length) * block_variance / sample_variance;
          inflation(i, j) = i != j && ratio > 1 ? std::min<double>(ratio, length) : 1;
        }
      });
  return inflation;
}

}  // namespace unmix
