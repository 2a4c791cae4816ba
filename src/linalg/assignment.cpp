// The Hungarian method by shortest augmenting paths, in O(rows^2 columns).
#include <algorithm>
#include <limits>

#include "linalg/linalg.h"

namespace unmix {
namespace {

constexpr Index kNone = -1;

class Assignment {
 public:
  explicit Assignment(const Matrix& cost)
      : cost_(cost),
        row_potential_(Vector::Zero(cost.rows())),
        column_potential_(Vector::Zero(cost.cols())),
        assigned_row_(cost.cols(), kNone) {}

  /// Assigns a column to row `start`, along the shortest augmenting path to a free column.
  void add_row(Index start) {
    const Index n_columns = cost_.cols();
    Vector distance = Vector::Constant(n_columns, std::numeric_limits<double>::infinity());
    std::vector<Index> reached_from(n_columns, kNone);
    std::vector<bool> is_visited(n_columns);
    Index column = kNone;
    for (Index row = start; row != kNone; row = assigned_row_[column]) {
      Index nearest = kNone;
      for (Index j = 0; j < n_columns; ++j) {
        if (is_visited[j]) continue;
        const double reduced_cost = cost_(row, j) - row_potential_[row] - column_potential_[j];
        if (reduced_cost < distance[j]) {
          distance[j] = reduced_cost;
          reached_from[j] = column;
        }
        if (nearest == kNone || distance[j] < distance[nearest]) nearest = j;
      }
      const double step = distance[nearest];
      row_potential_[start] += step;
      for (Index j = 0; j < n_columns; ++j) {
        if (is_visited[j]) row_potential_[assigned_row_[j]] += step;
        (is_visited[j] ? column_potential_[j] : distance[j]) -= step;
      }
      column = nearest;
      is_visited[column] = true;
    }
    for (; column != kNone; column = reached_from[column]) {
      assigned_row_[column] =
          reached_from[column] == kNone ? start : assigned_row_[reached_from[column]];
    }
  }

  [[nodiscard]] std::vector<Index> get_assigned_columns() const {
    std::vector<Index> column_of(cost_.rows());
    for (Index column = 0; column < cost_.cols(); ++column) {
      if (assigned_row_[column] != kNone) column_of[assigned_row_[column]] = column;
    }
    return column_of;
  }

 private:
  const Matrix& cost_;
  Vector row_potential_;
  Vector column_potential_;
  std::vector<Index> assigned_row_;
};

}  // namespace

std::vector<Index> solve_assignment(const Matrix& cost) {
  Assignment assignment(cost);
  for (Index row = 0; row < cost.rows(); ++row) assignment.add_row(row);
  return assignment.get_assigned_columns();
}

}  // namespace unmix
