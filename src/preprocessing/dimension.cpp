#include "preprocessing/dimension.h"

#include <algorithm>
#include <cmath>

#include "linalg/linalg.h"
#include "linalg/median.h"
#include "preprocessing/time_series.h"
#include "preprocessing/tuning.h"

namespace unmix {
namespace {

/// The number of leading `eigenvalues` (descending) that minimises the description length, if the
/// remaining ones are equal (Wax and Kailath 1985).
Index count_by_description_length(const Vector& eigenvalues, double n_samples) {
  const Index size = eigenvalues.size();
  Vector lengths(size);
  double sum = 0;
  double sum_of_logs = 0;
  for (Index count = size - 1; count >= 0; --count) {
    sum += eigenvalues[count];
    sum_of_logs += std::log(eigenvalues[count]);
    const auto noise_axis_count = static_cast<double>(size - count);
    const auto n_parameters = static_cast<double>(count * (2 * size - count + 1)) / 2;
    lengths[count] =
        n_samples * (noise_axis_count * std::log(sum / noise_axis_count) - sum_of_logs) +
        n_parameters * std::log(n_samples);
  }
  return std::ranges::min_element(lengths) - lengths.begin();
}

/// Whether per-channel noise levels are identifiable with `n_sources` sources (Ledermann's bound).
bool is_noise_identifiable(Index n_sources, Index size) {
  return (size - n_sources) * (size - n_sources) > size + n_sources;
}

/// For small `n_samples`, where the smallest eigenvalues do not estimate the noise: the axes of the
/// correlation matrix whose eigenvalues exceed a multiple of their median (Gavish and Donoho 2014).
Matrix find_axes_above_median(const Matrix& dewhitening, Index n_samples) {
  const Matrix loadings = dewhitening.rowwise().normalized().transpose();
  const auto [values, axes] =
      compute_symmetric_eigensystem(compute_product_transposed(loadings, loadings));
  const auto [min_dimension, max_dimension] = std::minmax({loadings.cols(), n_samples});
  const double aspect = static_cast<double>(min_dimension) / static_cast<double>(max_dimension);
  const double factor = 1.43 + aspect * (1.82 + aspect * (-0.95 + aspect * 0.56));
  return axes.topRows((values.array() > factor * factor * values[values.size() / 2]).count());
}

/// Maximum-likelihood factor analysis: the spectrum of the data once each channel is divided by the
/// deviation of its noise.
class NoiseLevels {
 public:
  /// Initialises each level to the residual of the channel given the others, an upper bound on its
  /// noise.
  explicit NoiseLevels(const Matrix& whitening) : scaled_(whitening.colwise().normalized()) {
    update_eigensystem();
  }

  /// The eigenvalues in descending order. Those of the noise are near 1.
  [[nodiscard]] const Vector& get_spectrum() const { return spectrum_; }

  /// The eigenvectors in whitened coordinates, one per row.
  [[nodiscard]] const Matrix& get_axes() const { return axes_; }

  /// One step of Fisher scoring. Returns about twice the increase in log-likelihood per sample.
  double update_levels(Index n_sources) {
    const Index noise_axis_count = spectrum_.size() - n_sources;
    // The axes of the noise, as orthonormal columns over the channels.
    const Matrix noise_axes =
        compute_product(axes_.bottomRows(noise_axis_count), scaled_).transpose() *
        spectrum_.tail(noise_axis_count).cwiseSqrt().asDiagonal();
    const Vector gradient =
        noise_axes.cwiseAbs2().lazyProduct((spectrum_.tail(noise_axis_count).array() - 1).matrix());
    Matrix information = compute_product_transposed(noise_axes, noise_axes).cwiseAbs2();
    information.diagonal().array() +=
        tuning::kFactorRidge;  // The noise of a channel that is a source is not identifiable.
    const Vector step = invert_matrix(information)
                            .lazyProduct(gradient)
                            .cwiseMax(tuning::kFactorMinStep)
                            .cwiseMin(tuning::kFactorMaxStep);
    scaled_.array().rowwise() *= (1 + step.array()).sqrt().transpose();
    update_eigensystem();
    return gradient.dot(step) / 2;
  }

 private:
  /// The covariance of the noise in white coordinates has the reciprocal spectrum.
  void update_eigensystem() {
    const Eigensystem noise =
        compute_symmetric_eigensystem(compute_product_transposed(scaled_, scaled_));
    spectrum_ = noise.values.reverse().cwiseMax(1e-15).cwiseInverse();
    axes_ = noise.vectors.colwise().reverse();
  }

  Matrix scaled_;  // The whitening, with each column times the deviation of its channel's noise.
  Vector spectrum_;
  Matrix axes_;
};

/// Increases the source count while the fitted noise levels leave more significant eigenvalues.
Matrix find_factor_axes(const Matrix& whitening, double n_samples, ThreadPool& thread_pool) {
  const auto rank = static_cast<double>(whitening.rows());
  const auto n_channels = static_cast<double>(whitening.cols());
  NoiseLevels levels(whitening);
  // The noise is overestimated, so the Marchenko-Pastur upper edge admits no false source.
  const double edge = std::pow(1 + std::sqrt(n_channels / n_samples), 2) * n_samples /
                      (n_samples - rank) * n_channels / rank;
  Index count = (levels.get_spectrum().array() > edge).count();
  for (int n_steps = 1; is_noise_identifiable(count, whitening.rows()); ++n_steps) {
    thread_pool.throw_if_stop_requested();
    const Index estimated_count = count_by_description_length(levels.get_spectrum(), n_samples);
    if (estimated_count <= count) return levels.get_axes().topRows(estimated_count);
    if (n_samples * levels.update_levels(count) < 1 || n_steps == tuning::kFactorMaxStepsPerCount) {
      count +=
          (estimated_count - count + tuning::kFactorCountDivisor - 1) / tuning::kFactorCountDivisor;
      n_steps = 0;
    }
  }
  return {};
}

/// The effective sample count of the noise covariance. The last whitened coordinates are residuals
/// given the others, and so consist mostly of noise.
Index count_independent_noise_samples(const Backend& backend, const Matrix& whitening,
                                      ThreadPool& thread_pool) {
  const Matrix residuals =
      whitening.bottomRows(1 + whitening.rows() / tuning::kNoiseResidualDivisor);
  const TimeSeries series = make_time_series(backend, residuals, thread_pool);
  if (!is_autocorrelated(series)) return series.sample_count;
  const double inflation = compute_median(estimate_variance_inflation(series, 2, thread_pool));
  return static_cast<Index>(static_cast<double>(series.sample_count) / inflation);
}

}  // namespace

Matrix find_axes_above_noise(const Backend& backend, const Subspace& full,
                             ThreadPool& thread_pool) {
  std::vector<Index> varying;
  for (Index channel = 0; channel < full.dewhitening.rows(); ++channel) {
    if (!full.dewhitening.row(channel).isZero(0)) varying.push_back(channel);
  }
  const Index n_channels = std::ssize(varying);
  const Index rank = full.whitening.rows();
  // A rank this low, unless the sample count limits it, implies noise-free data.
  if (rank < backend.n_samples() - 1 && is_noise_identifiable(rank, n_channels)) return {};
  const Index n_samples = count_independent_noise_samples(backend, full.whitening, thread_pool);
  if (n_samples < tuning::kFactorMinSamplesPerChannel * n_channels) {
    return find_axes_above_median(full.dewhitening(varying, Eigen::indexing::all), n_samples);
  }
  Matrix whitening = full.whitening(Eigen::indexing::all, varying);
  // The average reference was applied to the noise too.
  if (full.has_average_reference) whitening.colwise() -= Vector(whitening.rowwise().mean());
  return find_factor_axes(whitening, static_cast<double>(n_samples), thread_pool);
}

}  // namespace unmix
