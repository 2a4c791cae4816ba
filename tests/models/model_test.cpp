#include "unmix/model.h"

#include <gtest/gtest.h>

#include <numbers>

#include "linalg/linalg.h"
#include "matrices.h"

namespace unmix {
namespace {

Model make_random_model(Index n_components, Index n_channels) {
  const Matrix patterns = make_random_matrix(n_components, n_channels, 1);
  return {.mean = 10 * make_random_matrix(n_channels, 1, 2),
          .unmixing = multiply_reference(
              invert_matrix(multiply_transposed_reference(patterns, patterns)), patterns),
          .mixing = patterns.transpose()};
}

Matrix compute_reference_sources(const Model& model, const Matrix& data) {
  return multiply_reference(model.unmixing, data.colwise() - model.mean);
}

TEST(Model, TransformAndInverseTransformMatchReference) {
  for (const auto [n_components, n_channels, n_samples] :
       {std::array<Index, 3>{1, 1, 1}, {2, 2, 5003}, {3, 7, 65}, {33, 70, 700}}) {
    const Model model = make_random_model(n_components, n_channels);
    const Matrix data = make_random_matrix(n_channels, n_samples, 3);
    const Matrix sources = compute_reference_sources(model, data);
    EXPECT_LT(
        compute_max_difference(read_all_channels(transform(model, as_recording(data))), sources),
        1e-10);
    EXPECT_LT(
        compute_max_difference(read_all_channels(inverse_transform(model, as_recording(sources))),
                               multiply_reference(model.mixing, sources).colwise() + model.mean),
        1e-10);
  }
}

TEST(Model, RemovesSelectedComponentsAndPreservesResidualSubspace) {
  const Model model = make_random_model(4, 9);
  const Matrix data = make_random_matrix(9, 2051, 3);
  Matrix removed_sources = compute_reference_sources(model, data);
  removed_sources.middleRows(1, 2).setZero();
  const Matrix cleaned = read_all_channels(remove(model, as_recording(data), {3, 0, 3}));
  EXPECT_LT(
      compute_max_difference(cleaned, data - multiply_reference(model.mixing, removed_sources)),
      1e-12);
  EXPECT_EQ(compute_max_difference(read_all_channels(remove(model, as_recording(data), {})), data),
            0);
}

/// Reads `recording` through an interleaved float32 array.
Matrix read_as_float32(const RecordingPtr& recording) {
  Eigen::MatrixXf floats(recording->n_channels(), recording->n_samples());
  copy_to_array(*recording, floats.data(),
                ArrayLayout::interleaved(ValueType::float32, floats.cols(), floats.rows()));
  return floats.cast<double>();
}

TEST(Model, PreservesFloat32PrecisionWithLargeMean) {
  for (const auto [n_components, n_channels] :
       {std::array<Index, 2>{3, 5}, {13, 13}, {33, 101}, {14, 600}}) {
    Model model = make_random_model(n_components, n_channels);
    model.mean *= 1000;
    const Matrix data = make_random_matrix(n_channels, 311, 3).colwise() + model.mean;
    const Eigen::MatrixXf floats = data.cast<float>();
    const RecordingPtr input = array_recording(
        floats.data(), ArrayLayout::interleaved(ValueType::float32, data.cols(), n_channels));
    const Matrix sources = compute_reference_sources(model, floats.cast<double>());
    EXPECT_LT(compute_max_difference(read_as_float32(transform(model, input)), sources),
              1e-5 * sources.cwiseAbs().maxCoeff());
    const RecordingPtr cleaned = remove(model, input, {0, 2});
    EXPECT_LT(compute_max_difference(read_as_float32(cleaned), read_all_channels(cleaned)), 1e-3);
  }
}

TEST(Model, UnmixesFloat64InputInFloat64ForFloat32Output) {
  const Matrix mixing = Matrix::Ones(20, 20) + 1e-7 * make_random_matrix(20, 20, 1);
  const Model model{.mean = Vector::Zero(20), .unmixing = invert_matrix(mixing), .mixing = mixing};
  const Matrix sources = make_random_matrix(20, 100, 2);
  const Matrix data = multiply_reference(mixing, sources);
  EXPECT_LT(compute_max_difference(read_as_float32(transform(model, as_recording(data))), sources),
            1e-4);
}

TEST(Model, ReadsArbitraryOutputRange) {
  const Model model = make_random_model(3, 3);
  const Matrix data = make_random_matrix(3, 3000, 3);
  for (const RecordingPtr& output :
       {transform(model, as_recording(data)), remove(model, as_recording(data), {1})}) {
    Matrix part(3, 1501);
    output->read(77, view_rows(part));
    EXPECT_EQ(compute_max_difference(part, read_all_channels(output).middleCols(77, 1501)), 0);
  }
}

TEST(Model, DoesNotPropagateNanToOtherSamples) {
  const Model model = make_random_model(3, 3);
  Matrix data = make_random_matrix(3, 200, 3);
  data(1, 70) = std::numeric_limits<double>::quiet_NaN();
  for (const RecordingPtr& output :
       {transform(model, as_recording(data)), remove(model, as_recording(data), {1})}) {
    Matrix values = read_all_channels(output);
    EXPECT_TRUE(values.col(70).array().isNaN().all());
    values.col(70).setZero();
    EXPECT_TRUE(values.allFinite());
  }
}

TEST(Model, ComputesLogLikelihoodPerSample) {
  // Two orthogonal patterns of lengths 5 and 2, which scale an area by 10.
  const Model model{.mean = Vector::Zero(3),
                    .unmixing = Matrix{{3.0 / 25, 4.0 / 25, 0}, {0, 0, 0.5}},
                    .mixing = Matrix{{3, 0}, {4, 0}, {0, 2}},
                    .densities = {parse_density("sech"), parse_density("t:1")}};
  const Matrix data = 5 * make_random_matrix(3, 100, 3);
  const Matrix y = compute_reference_sources(model, data);
  const Matrix density = (y.row(0).array().cosh() * (1 + y.row(1).array().square())).inverse() /
                         (10 * std::numbers::pi * std::numbers::pi);
  EXPECT_LT(compute_max_difference(read_all_channels(log_likelihood(model, as_recording(data))),
                                   density.array().log()),
            1e-12);
}

TEST(Model, RejectsWrongChannelCountAndComponentIndex) {
  const Model model = make_random_model(2, 3);
  const Matrix two_channels = make_random_matrix(2, 10, 3);
  const Matrix three_channels = make_random_matrix(3, 10, 3);
  EXPECT_THROW(transform(model, as_recording(two_channels)), InputError);
  EXPECT_THROW(inverse_transform(model, as_recording(three_channels)), InputError);
  EXPECT_THROW(remove(model, as_recording(two_channels), {}), InputError);
  EXPECT_THROW(remove(model, as_recording(three_channels), {2}), OptionError);
  EXPECT_THROW(remove(model, as_recording(three_channels), {-1}), OptionError);
}

}  // namespace
}  // namespace unmix
