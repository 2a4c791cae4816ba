#include "preprocessing/time_series.h"

#include "linalg/linalg.h"
#include "preprocessing/gather_rows.h"

namespace unmix {

TimeSeries make_time_series(const Backend& backend, const Matrix& weights,
                            ThreadPool& thread_pool) {
  const auto gather = [&](const std::vector<Index>& indices) {
    return compute_product(weights, gather_rows(backend, indices), &thread_pool);
  };
  return {backend.n_samples(), gather};
}

TimeSeries make_time_series(const Samples& samples, const Matrix& weights,
                            ThreadPool& thread_pool) {
  const auto gather = [&](std::vector<Index> indices) {
    return compute_product(
        weights, samples.gather_values(Selection::make_listed(std::move(indices))), &thread_pool);
  };
  return {samples.get_sample_count(), gather};
}

}  // namespace unmix
