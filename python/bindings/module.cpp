// The extension module, and the translation of errors and interrupts to Python exceptions.
#include <chrono>

#include "bindings.h"
#include "unmix/outputs.h"

namespace unmix::python {

Execution make_interruptible_execution(int n_threads) {
  using Clock = std::chrono::steady_clock;
  // Acquiring the GIL can block on another thread, so check for signals at most once per
  // `interval`.
  static constexpr std::chrono::milliseconds interval{50};
  auto should_stop = [next_check_time = Clock::now() + interval, stopped = false]() mutable {
    if (!stopped && Clock::now() >= next_check_time) {
      const nb::gil_scoped_acquire gil;
      stopped = PyErr_CheckSignals() != 0;
      next_check_time = Clock::now() + interval;
    }
    return stopped;
  };
  return {.n_threads = n_threads, .should_stop = should_stop};
}

namespace {

/// Replaces the command's options, which the library's messages name, with Python's arguments.
std::string spell_options_for_python(std::string message) {
  static constexpr std::pair<std::string_view, std::string_view> kSpellings[] = {
      {" (--skip-missing)", ""},
      {" (--memory)", ""},
      {" (--components)", ""},
      {" --header or --no-header", " header=True or header=False"},
      {" --decimal point or --decimal comma", R"( decimal="." or decimal=",")"},
      {" --encoding utf-16", R"( encoding="utf-16")"},
      {" --encoding windows-1252", R"( encoding="windows-1252")"},
      {" --keep-bad", " keep_bad=True"},
      {" --transpose", " transpose=True"},
      {" --skip-lines ", " skip_lines="},
      {" --variable '", " variable='"},
      {" --variable", " variable="},
      {" --delimiter", " delimiter="},
      {" --channels", " channels="},
      {" --exclude", " exclude="},
      {" --rate", " rate="}};
  for (const auto& [option, argument] : kSpellings) {
    if (const std::size_t index = message.rfind(option); index != std::string::npos) {
      message.replace(index, option.size(), argument);
    }
  }
  return message;
}

void translate_to_builtin(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const Interrupted&) {
    // The signal handler has usually raised the exception already.
    if (PyErr_Occurred() == nullptr) PyErr_SetNone(PyExc_KeyboardInterrupt);
  } catch (const OutputError& error) {
    PyErr_SetString(PyExc_OSError, error.what());
  }
}

template <class Exception>
void bind_error(nb::module_& module, const char* name, const char* description) {
  const nb::exception<Exception> type(module, name, PyExc_ValueError);
  type.attr("__doc__") = description;
  const auto translate_error = [](const std::exception_ptr& exception, void* python_type) {
    try {
      std::rethrow_exception(exception);
    } catch (const Exception& error) {
      PyErr_SetString(static_cast<PyObject*>(python_type),
                      spell_options_for_python(error.what()).c_str());
    }
  };
  // The translator that was registered last runs first.
  nb::register_exception_translator(translate_error, type.ptr());
}

}  // namespace
}  // namespace unmix::python

NB_MODULE(_core, module) {
  using namespace unmix::python;
  module.doc() = "Bindings of the C++ library. The package's other modules provide the public API.";
  module.attr("version") = unmix::get_version();

  bind_error<unmix::InputError>(module, "InputError",
                                "Invalid input data or an invalid input file.");
  bind_error<unmix::OptionError>(module, "OptionError", "An invalid parameter value.");
  nb::register_exception_translator(translate_to_builtin);

  bind_recording(module);
  bind_density(module);
  bind_options(module);
  bind_model(module);
  bind_missing(module);
  bind_algebra(module);
  bind_fit(module);
  bind_measures(module);
  bind_report(module);
  bind_experiments(module);
  bind_stability(module);
  bind_cluster(module);
  bind_causal(module);
  bind_pipeline(module);
  bind_files(module);
}
