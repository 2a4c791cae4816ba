#include "causal/regression.h"

#include <algorithm>
#include <cmath>

namespace unmix::causal {
namespace {

constexpr Index get_row_offset(Index row) { return row * (row + 1) / 2; }

}  // namespace

Regression::Regression(const Matrix& correlation, std::span<const Index> predictors)
    : correlation_(&correlation) {
  assign_predictors(predictors);
}

bool Regression::has_predictor(Index variable) const {
  return std::ranges::find(predictors_, variable) != predictors_.end();
}

Eigen::Map<const Vector> Regression::get_factor_row(Index index) const {
  return {factor_.data() + get_row_offset(index), index + 1};
}

void Regression::add_predictor(Index variable) {
  const Vector whitened = compute_coordinates(variable);
  factor_.insert(factor_.end(), whitened.begin(), whitened.end());
  factor_.push_back(std::sqrt(compute_residual_variance(whitened)));
  predictors_.push_back(variable);
}

void Regression::remove_predictor(Index variable) {
  const auto position = std::ranges::find(predictors_, variable);
  const Index removed_index = position - predictors_.begin();
  // After the row is removed, each later row has one superdiagonal entry. Givens rotations zero it.
  for (Index column = removed_index; column + 1 < size(); ++column) {
    const double* pivot = &factor_[get_row_offset(column + 1) + column];
    const double length = std::hypot(pivot[0], pivot[1]);
    const double cosine = pivot[0] / length;
    const double sine = pivot[1] / length;
    for (Index index = column + 1; index < size(); ++index) {
      double* pair = &factor_[get_row_offset(index) + column];
      const double first = cosine * pair[0] + sine * pair[1];
      pair[1] = cosine * pair[1] - sine * pair[0];
      pair[0] = first;
    }
  }
  for (Index index = removed_index + 1; index < size(); ++index) {
    std::copy_n(&factor_[get_row_offset(index)], index, &factor_[get_row_offset(index - 1)]);
  }
  predictors_.erase(position);
  factor_.resize(get_row_offset(size()));
}

void Regression::assign_predictors(std::span<const Index> predictors) {
  const Index n_shared = std::ranges::mismatch(predictors_, predictors).in1 - predictors_.begin();
  predictors_.resize(n_shared);
  factor_.resize(get_row_offset(n_shared));
  for (const Index variable : predictors.subspan(n_shared)) add_predictor(variable);
}

Vector Regression::whiten_vector(Vector values) const {
  for (Index i = 0; i < size(); ++i) {
    values[i] = (values[i] - get_factor_row(i).head(i).dot(values.head(i))) / get_factor_row(i)[i];
  }
  return values;
}

Vector Regression::solve_normal_equations(Vector values) const {
  values = whiten_vector(std::move(values));
  for (Index i = size() - 1; i >= 0; --i) {
    values[i] /= get_factor_row(i)[i];
    values.head(i) -= values[i] * get_factor_row(i).head(i);
  }
  return values;
}

Vector Regression::compute_coordinates(Index variable) const {
  return whiten_vector((*correlation_)(variable, std::span(predictors_)));
}

Vector Regression::compute_weights(Index target) const {
  return solve_normal_equations((*correlation_)(target, std::span(predictors_)));
}

double Regression::compute_residual_variance(Index target) const {
  return compute_residual_variance(compute_coordinates(target));
}

double Regression::compute_residual_variance(const Vector& coordinates) {
  return std::max(1 - coordinates.squaredNorm(), 1e-15);
}

Matrix Regression::invert_factor() const {
  Matrix inverse = Matrix::Zero(size(), size());
  for (Index i = 0; i < size(); ++i) {
    inverse(i, i) = 1 / get_factor_row(i)[i];
    for (Index j = i + 1; j < size(); ++j) {
      inverse(i, j) = -get_factor_row(j).segment(i, j - i).dot(inverse.row(i).segment(i, j - i)) /
                      get_factor_row(j)[j];
    }
  }
  return inverse;
}

Vector Regression::compute_losses(Index target) const {
  const Vector whitened = compute_coordinates(target);
  // Each row is the direction that only one predictor adds to the span, in whitened coordinates.
  const Matrix directions = invert_factor();
  Vector losses(size());
  for (Index i = 0; i < size(); ++i) {
    const auto direction = directions.row(i);
    losses[i] = std::log1p(std::pow(direction.dot(whitened), 2) / direction.squaredNorm() /
                           compute_residual_variance(whitened));
  }
  return losses;
}

void Regression::remove_weak_predictors(Index target, double min_loss) {
  const Vector whitened = compute_coordinates(target);
  double residual_variance = compute_residual_variance(whitened);
  // As in `compute_losses`. Each removal orthogonalises the other rows against the removed row, in
  // quadratic time.
  Matrix directions = invert_factor();
  Variables remaining = predictors_;
  while (!remaining.empty()) {
    const Index count = std::ssize(remaining);
    const auto rows = directions.topRows(count);
    Index weakest = 0;
    const double increase = rows.lazyProduct(whitened)
                                .cwiseAbs2()
                                .cwiseQuotient(rows.rowwise().squaredNorm())
                                .minCoeff(&weakest);
    if (std::log1p(increase / residual_variance) >= min_loss) return;
    residual_variance += increase;
    remove_predictor(remaining[weakest]);
    const Vector removed = directions.row(weakest).normalized();
    directions.row(weakest) = directions.row(count - 1);
    remaining[weakest] = remaining.back();
    remaining.pop_back();
    for (auto other : directions.topRows(count - 1).rowwise())
      other -= other.dot(removed) * removed.transpose();
  }
}

double Regression::compute_gain(Index target, const Vector& target_coordinates,
                                Index candidate) const {
  const Vector whitened = compute_coordinates(candidate);
  const double covariance = (*correlation_)(target, candidate) - whitened.dot(target_coordinates);
  const double explained_fraction =
      covariance * covariance /
      (compute_residual_variance(whitened) * compute_residual_variance(target_coordinates));
  return -std::log(std::max(1 - explained_fraction, 1e-15));
}

Vector Regression::compute_residual(const Table& table, Index target, double jitter) const {
  const Vector coefficients = compute_weights(target);
  Vector residual = table.values.row(target).transpose() + table.make_tie_dither(target, jitter);
  for (Index i = 0; i < size(); ++i) {
    const Index predictor = predictors_[i];
    residual -= coefficients[i] * table.values.row(predictor);
    // Without this dither, the cost would depend on the alignment of the two level grids.
    if (table.is_coarse_scale(target) && table.is_coarse_scale(predictor)) {
      residual -= coefficients[i] * table.make_predictor_dither(predictor);
    }
  }
  return residual;
}

Matrix fit_weights(const Table& table, const std::vector<Variables>& parents) {
  Matrix weights = Matrix::Zero(table.n_variables(), table.n_variables());
  for (Index child = 0; child < table.n_variables(); ++child) {
    weights(child, parents[child]) =
        Regression(table.correlation, parents[child]).compute_weights(child);
  }
  return weights;
}

}  // namespace unmix::causal
