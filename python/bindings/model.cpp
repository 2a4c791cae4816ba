// A fitted model, and the recordings that it computes.
#include "bindings.h"
#include "unmix/workflow.h"

namespace unmix::python {
namespace {

void check_mean_size(const VectorArgument& mean, size_t n_channels) {
  if (mean.size() != n_channels)
    throw InputError("mean and the matrix have different channel counts");
}

/// For the drop-in replacements, whose arrays Python owns. Each direction copies only the matrix
/// that it needs.
RecordingPtr transform_with_matrix(const VectorArgument& mean, const MatrixArgument& unmixing,
                                   RecordingPtr recording) {
  check_mean_size(mean, unmixing.shape(1));
  return transform({.mean = to_vector(mean), .unmixing = to_matrix(unmixing)},
                   std::move(recording));
}

RecordingPtr inverse_transform_with_matrix(const VectorArgument& mean, const MatrixArgument& mixing,
                                           RecordingPtr sources) {
  check_mean_size(mean, mixing.shape(0));
  return inverse_transform({.mean = to_vector(mean), .mixing = to_matrix(mixing)},
                           std::move(sources));
}

}  // namespace

void bind_model(nb::module_& module) {
  module.def("transform", transform_with_matrix, "mean"_a, "unmixing"_a, "recording"_a);
  module.def("inverse_transform", inverse_transform_with_matrix, "mean"_a, "mixing"_a, "sources"_a);
  module.def("ignores_baseline", ignores_baseline, "result"_a);
  module.def(
      "centre_like_fit",
      [](const Result& result, RecordingPtr recording, int n_threads) {
        return centre_model_input(result, {.recording = std::move(recording)},
                                  make_interruptible_execution(n_threads));
      },
      "result"_a, "recording"_a, "n_threads"_a, ReleaseGil());
  module.def(
      "remove_components",
      [](const Result& result, RecordingPtr recording, const std::vector<Index>& components,
         int n_threads) {
        return remove_components(result, {.recording = std::move(recording)}, components,
                                 make_interruptible_execution(n_threads));
      },
      "result"_a, "recording"_a, "components"_a, "n_threads"_a, ReleaseGil());
  module.def(
      "copy_incomplete_rows",
      [](RecordingPtr cleaned, RecordingPtr original) {
        return copy_incomplete_rows(std::move(cleaned), std::move(original));
      },
      "cleaned"_a, "original"_a);
  nb::class_<Model>(module, "Model")
      .def_ro("channels", &Model::channels)
      .def_prop_ro("n_channels", &Model::n_channels)
      .def_prop_ro("n_components", &Model::n_components)
      .def_prop_ro("mean", make_array_getter(&Model::mean), kOwnedArray)
      .def_prop_ro("unmixing", make_array_getter(&Model::unmixing), kOwnedArray)
      .def_prop_ro("mixing", make_array_getter(&Model::mixing), kOwnedArray)
      .def_prop_ro("explained_variance", make_array_getter(&Model::explained_variance), kOwnedArray)
      .def_prop_ro("explained_variance_ratio", make_array_getter(&Model::explained_variance_ratio),
                   kOwnedArray)
      .def_ro("densities", &Model::densities)
      .def("transform", unmix::transform, "recording"_a)
      .def("inverse_transform", inverse_transform, "sources"_a)
      .def("remove", unmix::remove, "recording"_a, "components"_a)
      .def("log_likelihood", log_likelihood, "recording"_a);
}

}  // namespace unmix::python
