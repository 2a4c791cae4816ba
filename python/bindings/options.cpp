// The fit options. Python sets each by name, and passes enum values as strings.
#include <nanobind/stl/function.h>

#include "bindings.h"

namespace unmix::python {
namespace {

void bind_preparation(nb::module_& module) {
  nb::class_<Preparation> type(module, "Preparation");
  bind_enum_property(type, "basis", &Preparation::basis);
  bind_enum_property(type, "precision", &Preparation::precision);
  bind_enum_property(type, "device", &Preparation::device);
  type.def_rw("n_components", &Preparation::n_components)
      .def_rw("variance_share", &Preparation::variance_share)
      .def_rw("auto_components", &Preparation::auto_components)
      .def_rw("centre", &Preparation::centre)
      .def_rw("skip_missing", &Preparation::skip_missing)
      .def_rw("screen_glitches", &Preparation::screen_glitches)
      .def_rw("screen_rounding", &Preparation::screen_rounding)
      .def_rw("memory", &Preparation::memory)
      .def("leave_out", add_excluded_ranges<Preparation>, "spans"_a);
}

void bind_iteration(nb::module_& module) {
  nb::class_<Iteration>(module, "Iteration", "One iteration of a solver.")
      .def_ro("loss", &Iteration::loss)
      .def_ro("gradient", &Iteration::gradient)
      .def_ro("n_samples", &Iteration::n_samples)
      .def_ro("seconds", &Iteration::seconds);
}

}  // namespace

void bind_options(nb::module_& module) {
  bind_preparation(module);
  bind_iteration(module);
  module.def("parse_memory", parse_memory, "text"_a);

  nb::class_<Options> type(module, "Options");
  bind_enum_property(type, "method", &Options::method);
  bind_enum_property(type, "contrast", &Options::contrast);
  bind_enum_property(type, "resampling", &Options::resampling);
  bind_enum_property(type, "stop_rule", &Options::stop_rule);
  bind_enum_property(type, "sign", &Options::sign);
  type.def(
          "__init__",
          [](Options* self, int n_threads) {
            new (self) Options{.execution = make_interruptible_execution(n_threads)};
          },
          "n_threads"_a = 0)
      .def_rw("contrast_parameter", &Options::contrast_parameter)
      .def_rw("extended", &Options::extended)
      .def_rw("densities", &Options::densities)
      .def_rw("tolerance", &Options::tolerance)
      .def_rw("max_iterations", &Options::max_iterations)
      .def_rw("n_runs", &Options::n_runs)
      .def_rw("sweep", &Options::sweep)
      .def_rw("seed", &Options::seed)
      .def_rw("subsample", &Options::subsample)
      .def_rw("saddle_test", &Options::saddle_test)
      .def_rw("deflation", &Options::deflation)
      .def_rw("stabilise", &Options::stabilise)
      .def_rw("learning_rate", &Options::learning_rate)
      .def_rw("canonical", &Options::canonical)
      .def_ro("preparation", &Options::preparation)
      .def_rw("on_iteration", &Options::on_iteration)
      .def(
          "set_start",
          [](Options& self, const MatrixArgument& start) { self.start = to_matrix(start); },
          "start"_a)
      .def(
          "set_custom_contrast",
          [](Options& self, nb::callable function) {
            self.custom_contrast = to_score_function(std::move(function));
          },
          "function"_a);
}

}  // namespace unmix::python
