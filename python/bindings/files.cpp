// Recordings from files, and results to and from model.json and pickles.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/tuple.h>

#include "bindings.h"
#include "unmix/io.h"

namespace unmix::python {
namespace {

/// The pickle state: the model JSON, each density's Python function or `None`, and the unmixing and
/// mixing arrays.
nb::tuple get_result_state(const Result& result) {
  nb::list functions;
  for (const Density& density : result.model.densities) {
    functions.append(get_python_callable(density.function));
  }
  return nb::make_tuple(model_to_json(result, false), functions, to_array(result.model.unmixing),
                        to_array(result.model.mixing));
}

void restore_result(Result* self, const nb::tuple& state) {
  Result result = model_from_json(nb::cast<std::string>(state[0]), "the pickle",
                                  to_matrix(nb::cast<MatrixArgument>(state[2])),
                                  to_matrix(nb::cast<MatrixArgument>(state[3])));
  const nb::list functions = nb::cast<nb::list>(state[1]);
  for (size_t index = 0; index < functions.size(); ++index) {
    if (functions[index].is_none()) continue;
    result.model.densities.at(index).function =
        to_score_function(nb::cast<nb::callable>(functions[index]));
  }
  new (self) Result(std::move(result));
}

/// Returns the signals, the channel names, the sampling rate and the warnings.
std::tuple<RecordingPtr, std::vector<std::string>, double, std::vector<std::string>> read_file(
    const std::filesystem::path& path, ReadOptions options, const ChannelSelection& selection,
    int n_threads) {
  options.execution = make_interruptible_execution(n_threads);
  const Dataset dataset({path}, options);
  const RecordingPtr recording = dataset.get_recording(dataset.select_channels(selection));
  std::vector<std::string> names;
  for (const Channel& channel : recording->info().channels) names.push_back(channel.name);
  return {recording, names, recording->info().sampling_rate, dataset.get_warnings()};
}

}  // namespace

void bind_files(nb::module_& module) {
  nb::borrow<nb::class_<Result>>(nb::type<Result>())
      .def("__getstate__", get_result_state)
      .def("__setstate__", restore_result);
  module.def("read_recording", read_file, "path"_a, "options"_a, "selection"_a, "n_threads"_a,
             ReleaseGil());
  module.def("save_model", save_model, "result"_a, "path"_a, ReleaseGil());
  module.def(
      "load_model",
      [](const std::filesystem::path& path) {
        return load_model(path, make_interruptible_execution(0));
      },
      "path"_a, ReleaseGil());
}

}  // namespace unmix::python
