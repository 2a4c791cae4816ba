// Dependence measures with Gaussian kernels. The kernel matrix of one variable has a numerical rank
// of a few dozen, so it is never formed explicitly.
#pragma once

#include "causal/table.h"

namespace unmix::causal {

/// Bach and Jordan's kernel generalised variance, between one variable and any other.
class KernelInformation {
 public:
  explicit KernelInformation(const Vector& values);

  [[nodiscard]] double compute_mutual_information(const Vector& other) const;

 private:
  Matrix smoother_;
  Matrix overlap_;
};

/// The p-value of the HSIC test for each pair of rows, by the gamma approximation of Gretton et al.
/// (2008), with zeros on the diagonal.
Matrix run_hsic_tests(const Matrix& rows, ThreadPool& thread_pool);

/// The probability that a gamma variable of unit scale exceeds `value`.
double compute_gamma_tail(double shape, double value);

}  // namespace unmix::causal
