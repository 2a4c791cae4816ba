// Source densities, and user-defined functions as densities or contrasts.
#include <nanobind/stl/tuple.h>

#include "bindings.h"

namespace unmix::python {
namespace {

/// Passes a copy of the values to the user's function, which may retain its argument.
class PythonScore {
 public:
  explicit PythonScore(nb::callable function)
      : function_(new nb::object(std::move(function)), [](const nb::object* object) {
          const nb::gil_scoped_acquire gil;
          delete object;
        }) {}

  [[nodiscard]] const nb::object& get_function() const { return *function_; }

  void operator()(const ScoreBlock& block) const {
    const nb::gil_scoped_acquire gil;
    const nb::tuple terms((*function_)(make_array_view(block.values).attr("copy")()));
    if (terms.size() != 3) {
      throw OptionError("a density or contrast must return three arrays: G(y), G'(y) and G''(y)");
    }
    size_t term = 0;
    for (const Rows<double> out : {block.loss, block.score, block.slope}) {
      make_array_view(out)[nb::ellipsis()] = terms[term++];
    }
  }

 private:
  template <class T>
  static nb::object make_array_view(Rows<T> rows) {
    nb::ndarray<nb::numpy, T> array(
        rows.data, {static_cast<size_t>(rows.n_rows), static_cast<size_t>(rows.n_columns)});
    return array.cast(nb::rv_policy::reference);
  }

  // Shared, so that the library can copy it without the GIL.
  std::shared_ptr<const nb::object> function_;
};

template <std::vector<double> (*evaluate)(const Density&, std::span<const double>)>
Array evaluate_at_values(const Density& density, const VectorArgument& values) {
  return to_array(evaluate(density, {values.data(), values.size()}));
}

using DensityState = std::tuple<std::string_view, double, double, double, double, double, double,
                                std::vector<double>, nb::object>;

DensityState get_density_state(const Density& density) {
  const auto& [centre, width, low, high, coefficients] = density.spline;
  return {to_string(density.family),
          density.shape,
          density.scale,
          centre,
          width,
          low,
          high,
          coefficients,
          get_python_callable(density.function)};
}

void restore_density(Density* self, const DensityState& state) {
  const auto& [family, shape, scale, centre, width, low, high, coefficients, function] = state;
  new (self)
      Density{.family = parse_enum<Density::Family>(family),
              .shape = shape,
              .scale = scale,
              .spline = {centre, width, low, high, coefficients},
              .function = function.is_none() ? nullptr
                                             : to_score_function(nb::cast<nb::callable>(function))};
}

}  // namespace

std::shared_ptr<const ScoreFunction> to_score_function(nb::callable function) {
  return std::make_shared<const ScoreFunction>(PythonScore(std::move(function)));
}

nb::object get_python_callable(const std::shared_ptr<const ScoreFunction>& function) {
  const PythonScore* score = function ? function->target<PythonScore>() : nullptr;
  return score != nullptr ? score->get_function() : nb::none();
}

void bind_density(nb::module_& module) {
  nb::class_<Density>(module, "Density", "The distribution of one source.")
      .def_prop_ro("family", [](const Density& density) { return to_string(density.family); })
      .def("__getstate__", get_density_state)
      .def("__setstate__", restore_density)
      .def_ro("shape", &Density::shape)
      .def_ro("scale", &Density::scale)
      .def("log_density", evaluate_at_values<log_density>, "values"_a,
           "log f at each of 1-D values.")
      .def("score", evaluate_at_values<score>, "values"_a, "-(log f)' at each of 1-D values.");

  module.def("parse_density", parse_density, "text"_a);
  module.def(
      "custom_density",
      [](nb::callable function) {
        return Density{.family = Density::Family::custom,
                       .function = to_score_function(std::move(function))};
      },
      "function"_a);
}

}  // namespace unmix::python
