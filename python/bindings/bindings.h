// Declarations shared by the binding files. Each area has one file and one `bind_` function.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "unmix/fit.h"

namespace unmix::python {

namespace nb = nanobind;
using namespace nb::literals;

/// Call guard for long-running functions. Callbacks reacquire the GIL themselves.
using ReleaseGil = nb::call_guard<nb::gil_scoped_release>;

/// Array arguments. Other dtypes and memory orders are converted.
using MatrixArgument = nb::ndarray<const double, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
using VectorArgument = nb::ndarray<const double, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

Matrix to_matrix(const MatrixArgument& array);
Vector to_vector(const VectorArgument& array);

/// Results. Each array owns a copy.
using Array = nb::ndarray<nb::numpy, double>;

Array to_array(const Matrix& matrix);
Array to_array(const Vector& vector);
Array to_array(std::span<const double> values);

/// Return value policy for a `def_prop_ro` getter whose array already has an owner.
inline constexpr auto kOwnedArray = nb::rv_policy::automatic;

/// Makes the getter of a `Matrix` or `Vector` member, for `def_prop_ro` with `kOwnedArray`.
template <class Owner, class Member>
auto make_array_getter(Member Owner::*member) {
  return [member](const Owner& owner) { return to_array(owner.*member); };
}

/// Binds an enum `member` as a string property.
template <class Owner, class Enum>
void bind_enum_property(nb::class_<Owner>& type, const char* name, Enum Owner::*member) {
  type.def_prop_rw(
      name, [member](const Owner& owner) { return to_string(owner.*member); },
      [member](Owner& owner, std::string_view text) { owner.*member = parse_enum<Enum>(text); });
}

using RangeArray = nb::ndarray<const Index, nb::shape<-1, 2>, nb::c_contig, nb::device::cpu>;

/// Appends the (begin, end) rows of `ranges` to `owner.leave_out`.
template <class Owner>
void add_excluded_ranges(Owner& owner, const RangeArray& ranges) {
  for (size_t row = 0; row < ranges.shape(0); ++row) {
    owner.leave_out.push_back({ranges(row, 0), ranges(row, 1)});
  }
}

/// An `Execution` that Ctrl-C stops with `KeyboardInterrupt`.
Execution make_interruptible_execution(int n_threads);

/// Wraps a Python function from a block of values to its loss, score and slope.
std::shared_ptr<const ScoreFunction> to_score_function(nb::callable function);

/// The Python function wrapped by `to_score_function`, or `None`.
nb::object get_python_callable(const std::shared_ptr<const ScoreFunction>& function);

void bind_recording(nb::module_& module);
void bind_density(nb::module_& module);
void bind_options(nb::module_& module);
void bind_model(nb::module_& module);
void bind_missing(nb::module_& module);
void bind_algebra(nb::module_& module);
void bind_fit(nb::module_& module);
void bind_measures(nb::module_& module);
void bind_report(nb::module_& module);
void bind_experiments(nb::module_& module);
void bind_stability(nb::module_& module);
void bind_cluster(nb::module_& module);
void bind_causal(nb::module_& module);
void bind_files(nb::module_& module);
void bind_pipeline(nb::module_& module);

}  // namespace unmix::python
