// Synthetic mixtures and the demo.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/pair.h>

#include "bindings.h"
#include "unmix/mix.h"
#include "unmix/outputs.h"
#include "unmix/report.h"

namespace unmix::python {
namespace {

std::vector<std::pair<std::string, double>> write_demo(const std::filesystem::path& path) {
  const Demo demo = run_demo(make_interruptible_execution(0));
  Outputs outputs({}, make_interruptible_execution(0));
  outputs.write(path, demo.page);
  outputs.commit();
  std::vector<std::pair<std::string, double>> errors;
  errors.reserve(demo.scores.size());
  for (const DemoScore& demo_score : demo.scores)
    errors.emplace_back(demo_score.method, demo_score.amari_error);
  return errors;
}

}  // namespace

void bind_experiments(nb::module_& module) {
  nb::class_<MixOptions>(module, "MixOptions")
      .def(nb::init<>())
      .def_rw("n_channels", &MixOptions::n_channels)
      .def_rw("seed", &MixOptions::seed);
  nb::class_<Mixture>(module, "Mixture")
      .def_ro("recording", &Mixture::recording)
      .def_prop_ro("mixing", make_array_getter(&Mixture::mixing), kOwnedArray);
  module.def("mix", mix, ReleaseGil());
  module.def("write_demo", write_demo, ReleaseGil());
}

}  // namespace unmix::python
