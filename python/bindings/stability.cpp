// Stability over runs, expected interference, and the matching of two models.
#include "unmix/stability.h"

#include "bindings.h"

namespace unmix::python {
namespace {

Array compute_interference_array(const Result& result, const std::optional<RecordingPtr>& recording,
                                 const Options& options) {
  const Matrix interference = [&] {
    const nb::gil_scoped_release release;
    return expected_interference(result, recording.value_or(nullptr), options.execution);
  }();
  return to_array(interference);
}

}  // namespace

void bind_stability(nb::module_& module) {
  nb::class_<Stability>(module, "Stability")
      .def_ro("n_runs", &Stability::n_runs)
      .def_prop_ro("index", make_array_getter(&Stability::index), kOwnedArray)
      .def_prop_ro("central", make_array_getter(&Stability::central), kOwnedArray);

  nb::class_<SweepStep>(module, "SweepStep")
      .def_ro("n_components", &SweepStep::n_components)
      .def_ro("n_stable", &SweepStep::n_stable);

  nb::class_<Match>(module, "Match")
      .def_ro("first", &Match::first)
      .def_ro("second", &Match::second)
      .def_ro("source_correlation", &Match::source_correlation)
      .def_ro("pattern_correlation", &Match::pattern_correlation);

  module.def("expected_interference", compute_interference_array, "result"_a, "recording"_a.none(),
             "execution_of"_a);
  module.def(
      "match_components",
      [](const Model& first, const Model& second, std::string_view by) {
        return match_components(first, second, parse_enum<MatchBy>(by));
      },
      "first"_a, "second"_a, "by"_a, ReleaseGil());
}

}  // namespace unmix::python
