// Copies of small matrices, to and from NumPy.
#include "bindings.h"

namespace unmix::python {
namespace {

Array copy_with_shape(std::span<const double> values, std::initializer_list<size_t> shape) {
  auto* copy = new std::vector<double>(values.begin(), values.end());
  const nb::capsule owner(
      copy, [](void* pointer) noexcept { delete static_cast<std::vector<double>*>(pointer); });
  return {copy->data(), shape, owner};
}

}  // namespace

Matrix to_matrix(const MatrixArgument& array) {
  return Eigen::Map<const Matrix>(array.data(), array.shape_ptr()[0], array.shape_ptr()[1]);
}

Vector to_vector(const VectorArgument& array) {
  return Eigen::Map<const Vector>(array.data(), array.shape_ptr()[0]);
}

Array to_array(const Matrix& matrix) {
  return copy_with_shape({matrix.data(), static_cast<size_t>(matrix.size())},
                         {static_cast<size_t>(matrix.rows()), static_cast<size_t>(matrix.cols())});
}

Array to_array(const Vector& vector) {
  return to_array(std::span(vector.data(), static_cast<size_t>(vector.size())));
}

Array to_array(std::span<const double> values) { return copy_with_shape(values, {values.size()}); }

}  // namespace unmix::python
