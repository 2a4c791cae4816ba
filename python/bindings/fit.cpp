// Fitting, with or without a separate whitening step, and the result types.
#include <nanobind/stl/pair.h>

#include "bindings.h"

namespace unmix::python {
namespace {

std::vector<std::pair<Index, Index>> get_sample_ranges(const Finding& finding) {
  std::vector<std::pair<Index, Index>> pairs;
  pairs.reserve(finding.samples.size());
  for (const Range range : finding.samples) pairs.emplace_back(range.begin, range.end);
  return pairs;
}

void bind_result(nb::module_& module) {
  nb::class_<Finding>(module, "Finding")
      .def_prop_ro("kind", [](const Finding& finding) { return to_string(finding.kind); })
      .def_ro("message", &Finding::message)
      .def_ro("channels", &Finding::channels)
      .def_ro("components", &Finding::components)
      .def_prop_ro("samples", get_sample_ranges);

  nb::class_<Summary>(module, "Summary")
      .def_prop_ro("method", [](const Summary& summary) { return to_string(summary.method); })
      .def_ro("converged", &Summary::converged)
      .def_prop_ro("termination_reason",
                   [](const Summary& summary) { return to_string(summary.termination_reason); })
      .def_ro("gradient", &Summary::gradient)
      .def_ro("tolerance", &Summary::tolerance)
      .def_ro("n_iterations", &Summary::n_iterations)
      .def_ro("n_passes", &Summary::n_passes)
      .def_ro("n_samples", &Summary::n_samples)
      .def_ro("n_warm_up", &Summary::n_warm_up)
      .def_ro("history", &Summary::history);

  nb::class_<Diagnostics>(module, "Diagnostics")
      .def_prop_ro("negentropy", make_array_getter(&Diagnostics::negentropy), kOwnedArray)
      .def_ro("gaussian_components", &Diagnostics::gaussian_components);

  nb::class_<Result>(module, "Result")
      .def_ro("model", &Result::model)
      .def_ro("summary", &Result::summary)
      .def_ro("diagnostics", &Result::diagnostics)
      .def_ro("stability", &Result::stability)
      .def_ro("sweep", &Result::sweep)
      .def_prop_ro("centred_per_file",
                   [](const Result& result) { return result.model.centred_per_file; })
      .def_ro("findings", &Result::findings);
}

void bind_whitened_data(nb::module_& module) {
  nb::class_<Whitening>(module, "Whitening")
      .def_prop_ro("mean", make_array_getter(&Whitening::mean), kOwnedArray)
      .def_prop_ro("whitening", make_array_getter(&Whitening::whitening), kOwnedArray)
      .def_prop_ro("dewhitening", make_array_getter(&Whitening::dewhitening), kOwnedArray);

  nb::class_<WhitenedData>(module, "WhiteData")
      .def_ro("whitening", &WhitenedData::whitening)
      .def_ro("findings", &WhitenedData::findings);
}

}  // namespace

void bind_fit(nb::module_& module) {
  bind_result(module);
  bind_whitened_data(module);
  module.def(
      "whiten",
      [](const Recording& recording, const Options& options) {
        return whiten(recording, options.preparation, options.execution);
      },
      "recording"_a, "options"_a, ReleaseGil());
  module.def("fit", nb::overload_cast<const Recording&, const Options&>(fit), "recording"_a,
             "options"_a, ReleaseGil());
  module.def("fit", nb::overload_cast<const WhitenedData&, const Options&>(fit), "data"_a,
             "options"_a, ReleaseGil());
}

}  // namespace unmix::python
