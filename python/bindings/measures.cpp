// Statistical measures. Univariate measures are applied to each channel.
#include "unmix/measures.h"

#include "bindings.h"

namespace unmix::python {
namespace {

/// Calls `function` with an interruptible `Execution`, without the GIL.
template <class Function>
auto run_without_gil(int n_threads, const Function& function) {
  const nb::gil_scoped_release release;
  return function(make_interruptible_execution(n_threads));
}

Array measure_each_channel(const Recording& recording, int n_threads,
                           const SignalMeasure& measure) {
  return to_array(run_without_gil(n_threads, [&](const Execution& execution) {
    return measure_channels(recording, measure, execution);
  }));
}

void bind_channel_measures(nb::module_& module) {
  module.def("skewness", [](const Recording& recording, int n_threads) {
    return measure_each_channel(recording, n_threads, skewness);
  });
  module.def("kurtosis", [](const Recording& recording, int n_threads) {
    return measure_each_channel(recording, n_threads, kurtosis);
  });
  module.def("entropy", [](const Recording& recording, std::string_view name, int n_threads) {
    return measure_each_channel(recording, n_threads, get_entropy_measure(name));
  });
  module.def("negentropy", [](const Recording& recording, std::string_view name, double parameter,
                              int n_threads) {
    return measure_each_channel(recording, n_threads, get_negentropy_measure(name, parameter));
  });
}

}  // namespace

void bind_measures(nb::module_& module) {
  bind_channel_measures(module);
  module.def("pairwise_mutual_information", [](const Recording& recording, int n_threads) {
    return to_array(run_without_gil(n_threads, [&](const Execution& execution) {
      return pairwise_mutual_information(recording, execution);
    }));
  });
  module.def(
      "mutual_information",
      [](const Recording& recording, int n_threads) {
        return mutual_information(recording, make_interruptible_execution(n_threads));
      },
      ReleaseGil());
  module.def(
      "mutual_information_reduction",
      [](const MatrixArgument& unmixing, const Recording& recording, int n_threads) {
        return mutual_information_reduction(to_matrix(unmixing), recording,
                                            make_interruptible_execution(n_threads));
      },
      ReleaseGil());
  module.def("amari_error", [](const MatrixArgument& unmixing, const MatrixArgument& mixing) {
    return amari_error(to_matrix(unmixing), to_matrix(mixing));
  });
  module.def(
      "amari_error",
      [](const MatrixArgument& unmixing, const MatrixArgument& mixing, const Recording& mixtures,
         int n_threads) {
        return amari_error(to_matrix(unmixing), to_matrix(mixing), mixtures,
                           make_interruptible_execution(n_threads));
      },
      ReleaseGil());
}

}  // namespace unmix::python
