#include "preprocessing/sparse_sources.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "linalg/linalg.h"
#include "linalg/median.h"
#include "preprocessing/noise_hypothesis.h"
#include "preprocessing/tuning.h"

namespace unmix {
namespace {

/// Outliers that are collinear to within the tolerance.
struct OutlierLine {
  std::vector<Index> members{};
  /// The outliers within twice the tolerance, members included.
  Index neighbour_count = 0;
};

Eigen::ArrayXXd compute_squared_sines(const Matrix& columns, ThreadPool& thread_pool) {
  const Matrix units = columns.colwise().normalized();
  return 1 - compute_product(units.transpose(), units, &thread_pool).array().square();
}

/// Rules out the pairs of columns whose lengths differ by more than `max_ratio`.
Eigen::ArrayXXd exclude_unequal_pairs(const Eigen::ArrayXXd& misalignments, const Matrix& columns,
                                      double max_ratio) {
  const Eigen::ArrayXd logs = columns.colwise().norm().array().log();
  return ((logs.replicate(1, logs.size()).rowwise() - logs.transpose()).abs() < std::log(max_ratio))
      .select(misalignments, std::numeric_limits<double>::infinity());
}

/// For each pair of rows, the squared sine of their angle over what the addition of an inlier to
/// each would give. A short row fixes a line too loosely to be paired with a far longer one.
Eigen::ArrayXXd compute_misalignments(const Matrix& white, ThreadPool& thread_pool) {
  const Eigen::ArrayXd errors = white.colwise().squaredNorm().cwiseInverse();
  return exclude_unequal_pairs(
      compute_squared_sines(white, thread_pool) /
          (errors.replicate(1, errors.size()).rowwise() + errors.transpose()),
      white, tuning::kMaxLineLengthRatio);
}

OutlierLine find_largest_line(const Eigen::ArrayXXd& misalignments,
                              const std::vector<Index>& candidates) {
  OutlierLine largest;
  for (const Index seed : candidates) {
    OutlierLine line;
    for (const Index other : candidates) {
      if (misalignments(other, seed) < 1 || other == seed) line.members.push_back(other);
      line.neighbour_count +=
          static_cast<Index>(misalignments(other, seed) < tuning::kLineNeighbourhoodFactor);
    }
    if (line.members.size() > largest.members.size()) largest = std::move(line);
  }
  return largest;
}

/// Scattered outliers form lines by chance, but those are short, and no denser than their
/// neighbourhood.
bool is_significant(const OutlierLine& line, Index candidate_count, Index channel_count) {
  const Index count = std::ssize(line.members);
  if (2 * count > line.neighbour_count && tuning::kDominantLineDenominator * line.neighbour_count >
                                              tuning::kDominantLineNumerator * candidate_count) {
    return true;
  }
  const double probability = channel_count > 2 ? 0.25 : 0.5;
  const double expected = probability * static_cast<double>(line.neighbour_count);
  return tuning::kLineCandidateDivisor * channel_count * count >= candidate_count &&
         tuning::kDenseLineDenominator * count >=
             tuning::kDenseLineNumerator * line.neighbour_count &&
         static_cast<double>(count) >=
             expected + tuning::kLineSignificance * std::sqrt(expected * (1 - probability));
}

bool is_dominant(const OutlierLine& line, Index candidate_count) {
  return tuning::kOnlyLineDenominator * std::ssize(line.members) >=
         tuning::kOnlyLineNumerator * candidate_count;
}

/// The mean of the columns, each with the sign that aligns it with the longest.
Vector compute_aligned_mean(const Matrix& columns, const Matrix& white) {
  Index longest = 0;
  white.colwise().squaredNorm().maxCoeff(&longest);
  const Matrix signs = compute_product(white.transpose(), white.col(longest)).cwiseSign();
  return compute_product(columns, signs) / static_cast<double>(columns.cols());
}

/// Whether most of `values` are equal, although ties are rare among `inlier_values`.
bool is_stuck(const Vector& values, const Vector& inlier_values) {
  const Index pair_count = inlier_values.size() / 2;
  const Index tie_count =
      (inlier_values.head(pair_count).array() == inlier_values.tail(pair_count).array()).count();
  return values.size() > 1 && tuning::kRareTieDivisor * tie_count < pair_count &&
         2 * (values.array() == compute_median(values)).count() > values.size();
}

/// The distance from the standardised `peak` to the nearest pattern of a hardware fault: one
/// channel alone, or all channels equally.
double compute_hardware_residual(const Vector& peak, const RobustMetric& metric) {
  const double single_channel = metric.compute_single_channel_residuals(peak)[0];
  if (peak.size() < 3) return single_channel;  // Two channels often have equal gains.
  const Vector white = metric.whiten(peak);
  const Vector common_mode = metric.whiten(metric.get_inverse_ranges()).normalized();
  return std::min(single_channel, (white - white.dot(common_mode) * common_mode).norm());
}

/// Whether the inliers hold nothing but weak noise along the standardised `peak`, so that they
/// would lose a dimension without it.
bool adds_dimension(const Vector& peak, const Matrix& inliers, const RobustMetric& metric,
                    ThreadPool& thread_pool) {
  const Vector white_peak = metric.whiten(peak);
  if (peak.norm() > tuning::kMaxRelativeInlierRange * white_peak.norm()) return false;
  Matrix white = metric.whiten(metric.standardise(inliers), &thread_pool);
  for (auto column : white.colwise()) {
    if (column.norm() > tuning::kOutlierDistance)
      column.setZero();  // The sample can hold the peak itself.
  }
  const Vector direction = white_peak.normalized();
  const Eigen::ArrayXd projection = compute_product(direction.transpose(), white).transpose();
  // Below the metric's ridge, the projection is the rounding error of the arithmetic.
  const double mean_square = white.squaredNorm() / static_cast<double>(white.size());
  return (projection - projection.mean()).square().mean() <
             tuning::kNegligibleInlierVariance * mean_square ||
         test_for_noise(white, direction) < tuning::kNoiseThreshold;
}

/// Whether a line of `count` outliers with the standardised mean `peak` is a source.
bool is_source(const Vector& peak, Index count, bool is_only_line, const Matrix& inliers,
               const RobustMetric& metric, ThreadPool& thread_pool) {
  const double residual = compute_hardware_residual(peak, metric);
  const double angle = residual / peak.norm();
  // With few channels, a mixing column can be near such a pattern by chance.
  const bool is_hardware = residual < std::max(tuning::kHardwareResidualFloor,
                                               1 / std::sqrt(static_cast<double>(count))) &&
                           std::pow(angle, peak.size() - 1) < tuning::kMaxCoincidenceProbability;
  const bool recurs = count > (peak.size() > 2 ? 1 : 2);
  return (recurs && !is_hardware) ||
         (is_only_line && (recurs || angle > tuning::kExactHardwareAngle) &&
          adds_dimension(peak, inliers, metric, thread_pool));
}

}  // namespace

SparseSourceSubspace::SparseSourceSubspace(const Matrix& outliers, const Matrix& inliers,
                                           const RobustMetric& metric, ThreadPool& thread_pool) {
  const Matrix standardised = metric.standardise(outliers);
  const Matrix white = metric.whiten(standardised, &thread_pool);
  const Eigen::ArrayXXd misalignments = compute_misalignments(white, thread_pool);
  const Eigen::ArrayXXd relaxed_misalignments = misalignments.min(exclude_unequal_pairs(
      compute_squared_sines(standardised, thread_pool) / tuning::kMaxLineSquaredSine, standardised,
      tuning::kMaxLinePeakRatio));
  const auto add_if_source = [&](const std::vector<Index>& members, bool is_only_line,
                                 bool needs_dimension) {
    const Vector peak = compute_aligned_mean(standardised(Eigen::indexing::all, members),
                                             white(Eigen::indexing::all, members));
    Index channel = 0;
    peak.cwiseAbs().maxCoeff(&channel);
    if (is_stuck(outliers(channel, members), inliers.row(channel)) ||
        !is_source(peak, std::ssize(members), is_only_line, inliers, metric, thread_pool) ||
        (needs_dimension && !adds_dimension(peak, inliers, metric, thread_pool))) {
      return;
    }
    columns_.emplace_back(peak.normalized() *
                          standardised(Eigen::indexing::all, members).colwise().norm().maxCoeff());
    const Vector residual = compute_residual(metric.whiten(peak));
    if (residual.norm() > 1) orthonormal_basis_.emplace_back(residual.normalized());
  };
  std::vector<Index> candidates(outliers.cols());
  std::iota(candidates.begin(), candidates.end(), 0);
  while (!candidates.empty()) {
    OutlierLine line = find_largest_line(misalignments, candidates);
    if (!is_significant(line, std::ssize(candidates), outliers.rows())) {
      line = find_largest_line(relaxed_misalignments, candidates);
      if (!is_significant(line, std::ssize(candidates), outliers.rows())) break;
    }
    const std::vector<Index>& members = line.members;
    std::erase_if(candidates, [&](Index k) { return std::ranges::binary_search(members, k); });

    add_if_source(members, is_dominant(line, outliers.cols()), false);
  }
  // Scattered glitches can outnumber the events of a source, which are then the smallest outliers.
  // Lines also form there by chance, so one counts only if the inliers lack its dimension.
  const Vector norms = standardised.colwise().norm();
  std::ranges::stable_sort(candidates, {}, [&](Index k) { return norms[k]; });
  while (columns_.empty() && std::ssize(candidates) >= 2 * tuning::kMinHiddenLineCandidates) {
    candidates.resize(candidates.size() / 2);
    const OutlierLine line = find_largest_line(relaxed_misalignments, candidates);
    if (is_dominant(line, std::ssize(candidates))) add_if_source(line.members, false, true);
  }
}

Vector SparseSourceSubspace::compute_residual(const Vector& white) const {
  Vector residual = white;
  for (const Vector& axis : orthonormal_basis_) residual -= residual.dot(axis) * axis;
  return residual;
}

bool SparseSourceSubspace::contains(const Vector& standardised, const Vector& white) const {
  const auto is_aligned = [&](const Vector& column) {
    const double cosine = column.normalized().dot(standardised.normalized());
    return 1 - cosine * cosine < tuning::kLineNeighbourhoodFactor * tuning::kMaxLineSquaredSine &&
           standardised.norm() < tuning::kMaxLinePeakRatio * column.norm();
  };
  return !columns_.empty() && (compute_residual(white).norm() < tuning::kOutlierDistance ||
                               std::ranges::any_of(columns_, is_aligned));
}

}  // namespace unmix
