#include <gtest/gtest.h>

#include <thread>

#include "backends/samples.h"
#include "matrices.h"
#include "reference_formulas.h"
#include "unmix/fit.h"

namespace unmix {
namespace {

using Cross = PassRequest::Cross;
using Curvature = PassRequest::Curvature;

/// Stores `data`, one dimension per row, without centring or whitening.
std::shared_ptr<const Samples> make_samples(const Matrix& data, Precision precision) {
  return whiten(*as_recording(data),
                {.basis = WhiteningBasis::none, .centre = false, .precision = precision})
      .samples;
}

/// Requests every statistic, with a different nonlinearity for each source.
PassRequest make_full_request(Index n_sources, Index n_dimensions, Cross cross,
                              Curvature curvature) {
  const double gain = 3 / std::sqrt(n_dimensions);  // Gives the sources unit variance.
  PassRequest request{.unmixing = gain * make_random_matrix(n_sources, n_dimensions, 2),
                      .cross = cross,
                      .curvature = curvature,
                      .with_extrema = true};
  const std::vector<Nonlinearity> nonlinearities = make_all_nonlinearities();
  for (Index k = 0; k < n_sources; ++k) {
    request.nonlinearities.push_back(nonlinearities[k % nonlinearities.size()]);
    request.warps.push_back({0.01 * static_cast<double>(k % 7), 1.5, -1.5, kHistogramBins / 3.0});
  }
  return request;
}

PassStatistics compute_reference_statistics(const PassRequest& request, const Matrix& data) {
  const Matrix sources = multiply_reference(request.unmixing, data);
  Matrix losses = sources;
  Matrix scores = sources;
  Matrix slopes = sources;
  Matrix counts = Matrix::Zero(sources.rows(), kHistogramBins);
  for (Index row = 0; row < sources.rows(); ++row) {
    for (Index t = 0; t < sources.cols(); ++t) {
      const ReferenceTerms terms =
          compute_reference_terms(request.nonlinearities[row], sources(row, t));
      losses(row, t) = terms.loss;
      scores(row, t) = terms.score;
      slopes(row, t) = terms.slope;
      add_reference_count(request.warps[row], sources(row, t), {&counts(row, 0), kHistogramBins});
    }
  }
  const auto n_samples = static_cast<double>(data.cols());
  const Matrix squared_scores = scores.cwiseAbs2();
  const Matrix& weights = request.curvature == Curvature::slope ? slopes : squared_scores;
  return {.loss = losses.rowwise().mean(),
          .slope = slopes.rowwise().mean(),
          .squared_score = squared_scores.rowwise().mean(),
          .cross = multiply_transposed_reference(scores,
                                                 request.cross == Cross::sources ? sources : data) /
                   n_samples,
          .curvature = multiply_transposed_reference(weights, sources.cwiseAbs2()) / n_samples,
          .counts = counts,
          .minimum = sources.rowwise().minCoeff(),
          .maximum = sources.rowwise().maxCoeff()};
}

/// `tolerance` is relative to the largest entry of each statistic.
void expect_close(const PassStatistics& actual, const PassStatistics& expected,
                  const PassRequest& request, double tolerance) {
  const auto expect_field_close = [&](const char* name, const Matrix& actual_field,
                                      const Matrix& expected_field) {
    EXPECT_LE(compute_max_difference(actual_field, expected_field),
              tolerance * std::max(1.0, expected_field.cwiseAbs().maxCoeff()))
        << name;
  };
  expect_field_close("loss", actual.loss, expected.loss);
  expect_field_close("slope", actual.slope, expected.slope);
  expect_field_close("cross", actual.cross, expected.cross);
  expect_field_close("curvature", actual.curvature, expected.curvature);
  // Histogram positions have about float32 resolution at any precision.
  EXPECT_LE(compute_max_difference(actual.counts, expected.counts),
            std::max(tolerance, 1e-8) * kHistogramBins * std::max(1.0, expected.counts.maxCoeff()));
  expect_field_close("minimum", actual.minimum, expected.minimum);
  expect_field_close("maximum", actual.maximum, expected.maximum);
  if (request.curvature == Curvature::squared_score) {
    expect_field_close("squared score", actual.squared_score, expected.squared_score);
  }
}

TEST(Pass, MatchesReferenceImplementation) {
  struct Size {
    Index n_sources, n_dimensions, n_samples;
  };
  ThreadPool thread_pool({.n_threads = 2});
  for (const Size size : {Size{1, 1, 2}, Size{1, 9, 70}, Size{2, 2, 5001}, Size{7, 7, 769},
                          Size{13, 20, 3100}, Size{67, 67, 833}, Size{259, 259, 131}}) {
    SCOPED_TRACE(size.n_sources);
    const Matrix data = make_random_matrix(size.n_dimensions, size.n_samples, 1);
    const auto float32_samples = make_samples(data, Precision::float32);
    const auto float64_samples = make_samples(data, Precision::float64);
    for (const PassRequest& request :
         {make_full_request(size.n_sources, size.n_dimensions, Cross::sources,
                            Curvature::squared_score),
          make_full_request(size.n_sources, size.n_dimensions, Cross::samples, Curvature::slope)}) {
      const PassStatistics expected = compute_reference_statistics(request, data);
      expect_close(float32_samples->compute_statistics(request, thread_pool), expected, request,
                   1e-5);
      // The error is largest at the upper boundary of a spline.
      expect_close(float64_samples->compute_statistics(request, thread_pool), expected, request,
                   size.n_sources < 12 ? 1e-12 : 1e-6);
    }
    const Matrix covariance =
        multiply_transposed_reference(data, data) / static_cast<double>(size.n_samples);
    EXPECT_LT(compute_max_difference(float32_samples->compute_covariance(thread_pool), covariance),
              1e-6);
    EXPECT_LT(compute_max_difference(float64_samples->compute_covariance(thread_pool), covariance),
              1e-14);
  }
}

TEST(Pass, RunsInFloat64OverFloat32Samples) {
  ThreadPool thread_pool;
  const Matrix data = make_random_matrix(5, 2000, 1).cast<float>().cast<double>();
  PassRequest request = make_full_request(5, 5, Cross::sources, Curvature::slope);
  request.precision = Precision::float64;
  expect_close(make_samples(data, Precision::float32)->compute_statistics(request, thread_pool),
               compute_reference_statistics(request, data), request, 1e-12);
}

TEST(Pass, IsBitIdenticalForAnyThreadCount) {
  const Matrix data = make_random_matrix(19, 40'001, 1);
  const PassRequest request = make_full_request(19, 19, Cross::sources, Curvature::squared_score);
  ThreadPool serial_pool({.n_threads = 1});
  const auto samples = make_samples(data, Precision::float32);
  const PassStatistics expected = samples->compute_statistics(request, serial_pool);
  for (const int n_threads : {2, 3, 11}) {
    ThreadPool thread_pool({.n_threads = n_threads});
    expect_close(samples->compute_statistics(request, thread_pool), expected, request, 0);
    EXPECT_EQ(compute_max_difference(samples->compute_covariance(thread_pool),
                                     samples->compute_covariance(serial_pool)),
              0);
  }
}

TEST(Pass, CallsCustomFunctionOnCallingThread) {
  const Matrix data = make_random_matrix(9, 20'011, 1);
  PassRequest request = make_full_request(9, 9, Cross::sources, Curvature::slope);
  request.nonlinearities[3] = request.nonlinearities[4] = {Nonlinearity::Kind::cubic};
  const PassStatistics expected = compute_reference_statistics(request, data);

  const auto compute_cubic = [caller = std::this_thread::get_id()](const ScoreBlock& block) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    for (Index k = 0; k < block.values.n_rows * block.values.n_columns; ++k) {
      const double y = block.values.data[k];
      block.loss.data[k] = y * y * y / 3;
      block.score.data[k] = y * y;
      block.slope.data[k] = 2 * y;
    }
  };
  request.nonlinearities[3] =
      request.nonlinearities[4] = {.kind = Nonlinearity::Kind::custom,
                                   .function = std::make_shared<ScoreFunction>(compute_cubic)};
  ThreadPool thread_pool({.n_threads = 3});
  expect_close(make_samples(data, Precision::float64)->compute_statistics(request, thread_pool),
               expected, request, 1e-12);
}

TEST(Selection, RestrictsPassToSelectedSamples) {
  ThreadPool thread_pool({.n_threads = 2});
  const Matrix data = make_random_matrix(4, 3001, 1);
  const auto samples = make_samples(data, Precision::float64);
  const PassRequest request = make_full_request(4, 4, Cross::sources, Curvature::slope);
  for (const Selection& selection :
       {Selection::make_stratified(333), Selection::make_half(50, 7)}) {
    const Matrix selected = data(Eigen::indexing::all, selection.compute_indices(data.cols()));
    EXPECT_EQ(compute_max_difference(samples->gather_values(selection), selected), 0);
    expect_close(
        samples->select_subset(selection, thread_pool)->compute_statistics(request, thread_pool),
        compute_reference_statistics(request, selected), request, 1e-12);
  }
}

TEST(Selection, StratifiedIndicesSpanTheRecording) {
  const std::vector<Index> selected = Selection::make_stratified(1000).compute_indices(100'000);
  ASSERT_EQ(selected.size(), 1000);
  EXPECT_TRUE(std::ranges::adjacent_find(selected, std::greater_equal{}) == selected.end());
  EXPECT_LT(selected.front(), 2000);
  EXPECT_GT(selected.back(), 98'000);
  EXPECT_EQ(Selection::make_stratified(1000).compute_indices(3), (std::vector<Index>{0, 1, 2}));
}

}  // namespace
}  // namespace unmix
