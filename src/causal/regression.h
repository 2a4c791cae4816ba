#pragma once

#include <span>
#include <vector>

#include "causal/table.h"

namespace unmix::causal {

/// Least squares on a changing set of predictors, computed from correlations only. It updates their
/// Cholesky factor L, so each operation is quadratic in the predictor count.
class Regression {
 public:
  explicit Regression(const Matrix& correlation, std::span<const Index> predictors = {});

  [[nodiscard]] const Variables& get_predictors() const { return predictors_; }
  [[nodiscard]] Index size() const { return std::ssize(predictors_); }
  [[nodiscard]] bool has_predictor(Index variable) const;

  void add_predictor(Index variable);
  void remove_predictor(Index variable);
  /// Repeatedly removes the predictor with the minimum loss for `target`, while that loss is below
  /// `min_loss`.
  void remove_weak_predictors(Index target, double min_loss);
  /// Reuses the factor rows of the common prefix of the old and new predictors.
  void assign_predictors(std::span<const Index> predictors);

  /// Returns L^-1 `values`. `values` has one entry per predictor.
  [[nodiscard]] Vector whiten_vector(Vector values) const;
  /// Returns the inverse of the predictors' correlation matrix times `values`.
  [[nodiscard]] Vector solve_normal_equations(Vector values) const;

  /// The correlations of a variable with the whitened predictors.
  [[nodiscard]] Vector compute_coordinates(Index variable) const;
  [[nodiscard]] Vector compute_weights(Index target) const;
  /// Returns the fraction of the variance of `target` that the predictors do not explain, at least
  /// 1e-15.
  [[nodiscard]] double compute_residual_variance(Index target) const;
  [[nodiscard]] static double compute_residual_variance(const Vector& coordinates);

  /// Returns, for each predictor, the increase in log residual variance if it is removed.
  [[nodiscard]] Vector compute_losses(Index target) const;
  /// Returns the decrease in log residual variance if `candidate` is added. `target_coordinates` is
  /// `compute_coordinates(target)`.
  [[nodiscard]] double compute_gain(Index target, const Vector& target_coordinates,
                                    Index candidate) const;

  /// Returns the residual of `target` plus `Table::make_tie_dither`. If `target` is a coarse scale,
  /// coarse-scale predictors are dithered too.
  [[nodiscard]] Vector compute_residual(const Table& table, Index target, double jitter = 0) const;

 private:
  [[nodiscard]] Eigen::Map<const Vector> get_factor_row(Index index) const;
  /// Row i is column i of L^-1.
  [[nodiscard]] Matrix invert_factor() const;

  const Matrix* correlation_;
  Variables predictors_;
  std::vector<double> factor_;  // The rows of L, each up to its diagonal.
};

/// The least-squares weights of each variable on its parents.
Matrix fit_weights(const Table& table, const std::vector<Variables>& parents);

}  // namespace unmix::causal
