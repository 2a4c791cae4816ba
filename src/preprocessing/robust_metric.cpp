#include "preprocessing/robust_metric.h"

#include <algorithm>
#include <cmath>

#include "core/blocks.h"
#include "kernels/sort.h"
#include "linalg/kernel_adapters.h"
#include "linalg/linalg.h"
#include "preprocessing/tuning.h"

namespace unmix {
namespace {

double compute_upper_quantile(Vector values, double tail_fraction) {
  kernels::sort_values(std::span(values.data(), values.size()));
  return get_upper_quantile(std::span<const double>(values.data(), values.size()), tail_fraction);
}

/// The median of `values`, and the upper `tail_fraction` quantile of their distances from it.
std::pair<double, double> compute_centre_and_range(Vector values, double tail_fraction) {
  const Index count = values.size();
  kernels::sort_values(std::span(values.data(), count));
  const double median = values[count / 2];
  const auto rank =
      std::max<Index>(tuning::kMinQuantileRank,
                      static_cast<Index>(std::ceil(tail_fraction * static_cast<double>(count))));
  double range = 0;
  for (Index low = 0, high = count - 1; low + count - 1 - high < rank;) {
    range = median - values[low] > values[high] - median ? median - values[low++]
                                                         : values[high--] - median;
  }
  return {median, range};
}

}  // namespace

RobustMetric::RobustMetric(const Matrix& sample, ThreadPool& thread_pool,
                           const RobustMetricOptions& options)
    : centre_(sample.rows()), inverse_ranges_(sample.rows()) {
  thread_pool.parallel_for(sample.rows(), 512 * sample.size(), [&](Index channel, int) {
    const auto [median, range] =
        compute_centre_and_range(sample.row(channel), options.tail_fraction);
    centre_[channel] = median;
    // A nearly constant channel, such as a trigger, has zero range and is ignored.
    inverse_ranges_[channel] = range > 0 ? 1 / range : 0;
  });
  Matrix standardised = standardise(sample);
  Vector row_distances = Vector::Zero(sample.cols());
  if (sample.cols() < tuning::kMetricMinRowsPerChannel * sample.rows()) {
    radius_ = compute_upper_quantile(compute_distances(standardised), options.tail_fraction);
    return;
  }
  for (const auto row : standardised.rowwise())
    row_distances = row_distances.cwiseMax(row.transpose().cwiseAbs());
  double limit = tuning::kMetricInitialInlierLimit;
  for (int round = 0; round < tuning::kMetricRounds; ++round) {
    const Vector is_inlier = (row_distances.array() <= limit).cast<double>();
    update_centre(standardised, is_inlier);
    update_whitening(standardised, is_inlier, options.ridge, thread_pool);
    row_distances = compute_distances(standardised, &thread_pool);
    limit = compute_upper_quantile(row_distances, options.tail_fraction);
  }
  radius_ = limit;
}

// The channels' medians need not lie in the subspace of rank-deficient rows. Their mean does.
void RobustMetric::update_centre(Matrix& standardised, const Vector& is_inlier) {
  const double count = std::max(is_inlier.sum(), 1.0);
  for (Index row = 0; row < standardised.rows(); ++row) {
    if (inverse_ranges_[row] == 0) continue;
    const double mean = standardised.row(row).dot(is_inlier) / count;
    standardised.row(row).array() -= mean;
    centre_[row] += mean / inverse_ranges_[row];
  }
}

void RobustMetric::update_whitening(const Matrix& standardised, const Vector& is_inlier,
                                    double ridge, ThreadPool& thread_pool) {
  constexpr Index kChunk = 256;
  const Index size = standardised.rows();
  const Index n_parts = size * standardised.size() < 4'000'000 ? 1 : 2;
  const auto accumulate_part = [&](Index part, double* sums, Scratch& scratch) {
    const Rows<double> tile = scratch.allocate_tile<double>(size, kChunk);
    const Index length = divide_up(standardised.cols(), n_parts);
    const Index end = std::min((part + 1) * length, standardised.cols());
    for (Index first = part * length; first < end; first += kChunk) {
      const Index count = std::min(kChunk, end - first);
      for (Index row = 0; row < size; ++row) {
        Eigen::Map<Vector> out(tile.row(row), kChunk);
        out.head(count) = standardised.row(row)
                              .segment(first, count)
                              .transpose()
                              .cwiseProduct(is_inlier.segment(first, count));
        out.tail(kChunk - count).setZero();
      }
      kernels::add_row_products(to_panels(tile), to_panels(tile), {sums, size, size, size},
                                kernels::MatrixStructure::lower_triangular);
    }
  };
  Matrix moments =
      compute_symmetric_mean(sum_blocks(thread_pool, n_parts, size * size, accumulate_part), size,
                             std::max<Index>(is_inlier.count(), 1));
  moments.diagonal().array() += ridge;
  if (const std::optional<Matrix> factor = compute_cholesky(moments))
    whitening_ = invert_lower_triangular(*factor, &thread_pool);
}

Matrix RobustMetric::standardise(Matrix raw) const {
  for (Index row = 0; row < raw.rows(); ++row) {
    raw.row(row) = (raw.row(row).array() - centre_[row]) * inverse_ranges_[row];
  }
  return raw;
}

Matrix RobustMetric::whiten(const Matrix& standardised, ThreadPool* thread_pool) const {
  if (whitening_.size() == 0) return standardised / radius_;
  return compute_product(whitening_ / radius_, standardised, thread_pool);
}

Vector RobustMetric::compute_distances(const Matrix& standardised, ThreadPool* thread_pool) const {
  const Matrix white = whiten(standardised, thread_pool);
  Vector squares = Vector::Zero(white.cols());
  for (const auto row : white.rowwise()) squares += row.transpose().cwiseAbs2();
  return squares.cwiseSqrt();
}

Matrix RobustMetric::multiply_by_precision(const Matrix& standardised) const {
  Matrix result = whiten(standardised) / radius_;
  return whitening_.size() == 0 ? result : compute_product(whitening_.transpose(), result);
}

Vector RobustMetric::compute_precision_diagonal() const {
  if (whitening_.size() == 0) return Vector::Constant(centre_.size(), 1 / (radius_ * radius_));
  return whitening_.colwise().squaredNorm() / (radius_ * radius_);
}

Vector RobustMetric::compute_single_channel_residuals(const Matrix& standardised) const {
  const Matrix gradients = multiply_by_precision(standardised);
  const Vector diagonal = compute_precision_diagonal();
  Matrix corrected = standardised;
  for (Index k = 0; k < corrected.cols(); ++k) {
    Index channel = 0;
    gradients.col(k).cwiseAbs2().cwiseQuotient(diagonal).maxCoeff(&channel);
    corrected(channel, k) -= gradients(channel, k) / diagonal[channel];
  }
  return compute_distances(corrected);
}

double RobustMetric::compute_max_gain(const Matrix& columns, ThreadPool& thread_pool) const {
  const Matrix map = whiten(inverse_ranges_.asDiagonal() * columns, &thread_pool).transpose();
  // The norm of a high matrix power is a tight upper bound on the largest eigenvalue.
  Matrix power = compute_product_transposed(map, map, &thread_pool);
  const double scale = power.norm();
  power /= scale;
  for (int squarings = 0; squarings < 3; ++squarings)
    power = compute_product(power, power, &thread_pool);
  return std::sqrt(scale * std::pow(power.norm(), 1.0 / 8));
}

}  // namespace unmix
