// The two matrix products that dominate the run time.
#pragma once

#include <cstdint>
#include <limits>

#include "kernels/panels.h"

namespace unmix::kernels {

enum class MatrixStructure : std::uint8_t { full, lower_triangular };

/// The number of rows of `a` that `add_row_products` processes at a time.
inline constexpr Index kRowGroup = 6;

inline constexpr Index kAllColumns = std::numeric_limits<Index>::max();

/// out = weights * in. With `lower_triangular`, most zeros of `weights` are skipped. Columns of
/// `out` from `n_columns` on are undefined.
void multiply_matrices(Rows<const float> weights, Panels<const float> in, Panels<float> out,
                       MatrixStructure shape = MatrixStructure::full,
                       Index n_columns = kAllColumns);
void multiply_matrices(Rows<const double> weights, Panels<const double> in, Panels<double> out,
                       MatrixStructure shape = MatrixStructure::full,
                       Index n_columns = kAllColumns);

/// sums += a b^T. With `lower_triangular`, entries above the diagonal are undefined.
void add_row_products(Panels<const float> a, Panels<const float> b, Rows<double> sums,
                      MatrixStructure shape = MatrixStructure::full);
void add_row_products(Panels<const double> a, Panels<const double> b, Rows<double> sums,
                      MatrixStructure shape = MatrixStructure::full);

/// The name of the instruction set that kernels run on.
const char* get_instruction_set();

}  // namespace unmix::kernels
