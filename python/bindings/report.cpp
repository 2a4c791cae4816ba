// The fit report.
#include "unmix/report.h"

#include <nanobind/stl/filesystem.h>

#include "bindings.h"
#include "unmix/outputs.h"

namespace unmix::python {

void bind_report(nb::module_& module) {
  nb::class_<ReportOptions>(module, "ReportOptions")
      .def(nb::init<>())
      .def_rw("title", &ReportOptions::title)
      .def("leave_out", add_excluded_ranges<ReportOptions>, "spans"_a);
  module.def(
      "write_fit_report",
      [](const Result& result, const RecordingPtr& recording, ReportOptions options,
         const std::filesystem::path& path, int n_threads) {
        options.execution = make_interruptible_execution(n_threads);
        Outputs outputs({}, options.execution);
        outputs.write(path, fit_report(result, recording, options));
        outputs.commit();
      },
      ReleaseGil());
}

}  // namespace unmix::python
