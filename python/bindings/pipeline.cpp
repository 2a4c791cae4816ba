// The command's pipeline, from files to a result.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/pair.h>

#include "bindings.h"
#include "unmix/workflow.h"

namespace unmix::python {
namespace {

/// Returns the result, and the warnings on the files.
std::pair<Result, std::vector<std::string>> fit_files(
    const std::vector<std::filesystem::path>& paths, ReadOptions read_options, const FitPlan& plan,
    const Options& options) {
  read_options.execution = options.execution;
  const Dataset dataset(paths, read_options);
  return {fit_dataset(dataset, plan, options).result, dataset.get_warnings()};
}

}  // namespace

void bind_pipeline(nb::module_& module) {
  nb::class_<ReadOptions>(module, "ReadOptions")
      .def(nb::init<>())
      .def_rw("transpose", &ReadOptions::transpose)
      .def_rw("sampling_rate", &ReadOptions::sampling_rate)
      .def_rw("variable", &ReadOptions::variable)
      .def_rw("delimiter", &ReadOptions::delimiter)
      .def_rw("decimal_mark", &ReadOptions::decimal_mark)
      .def_rw("header", &ReadOptions::header)
      .def_rw("skip_lines", &ReadOptions::skip_lines)
      .def_rw("encoding", &ReadOptions::encoding);

  nb::class_<ChannelSelection>(module, "ChannelSelection")
      .def(nb::init<>())
      .def_rw("include", &ChannelSelection::include)
      .def_rw("exclude", &ChannelSelection::exclude);

  nb::class_<FitPlan>(module, "FitPlan")
      .def(nb::init<>())
      .def_rw("selection", &FitPlan::choice)
      .def_rw("highpass", &FitPlan::highpass)
      .def_rw("lowpass", &FitPlan::lowpass)
      .def_rw("notches", &FitPlan::notches)
      .def_rw("keeps_bad_intervals", &FitPlan::keeps_bad_intervals)
      .def_rw("eog", &FitPlan::eog)
      .def_rw("ecg", &FitPlan::ecg)
      .def(
          "exclude_seconds",
          [](FitPlan& plan, double begin, double end) {
            plan.leave_out.push_back({begin, end});
          },
          "begin"_a, "end"_a);

  module.def("fit_files", fit_files, "paths"_a, "read_options"_a, "plan"_a, "options"_a,
             ReleaseGil());
}

}  // namespace unmix::python
