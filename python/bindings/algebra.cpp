// Matrix algebra for the drop-in replacements. NumPy's threads would compete with their fits for
// cores.
#include "unmix/algebra.h"

#include "bindings.h"

namespace unmix::python {

void bind_algebra(nb::module_& module) {
  module.def("product", [](const MatrixArgument& a, const MatrixArgument& b) {
    return to_array(multiply_matrices(to_matrix(a), to_matrix(b)));
  });
  module.def("orthogonalised", [](const MatrixArgument& rows) {
    return to_array(orthogonalise_rows(to_matrix(rows)));
  });
}

}  // namespace unmix::python
