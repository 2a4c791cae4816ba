#include "stability/resample.h"

#include <algorithm>
#include <cmath>

#include "linalg/linalg.h"
#include "preprocessing/time_series.h"

namespace unmix {
namespace {

/// A linear transform of other samples. The matrix is applied to each request, which avoids a copy.
class TransformedSamples : public Samples {
 public:
  TransformedSamples(std::unique_ptr<Samples> inner, Matrix transform)
      : inner_(std::move(inner)), transform_(std::move(transform)) {}

  [[nodiscard]] Index get_sample_count() const override { return inner_->get_sample_count(); }
  [[nodiscard]] Index get_dimension_count() const override { return inner_->get_dimension_count(); }
  [[nodiscard]] Precision get_precision() const override { return inner_->get_precision(); }

  PassStatistics compute_statistics(const PassRequest& request,
                                    ThreadPool& thread_pool) const override {
    PassRequest inner_request = request;
    inner_request.unmixing = compute_product(request.unmixing, transform_, &thread_pool);
    PassStatistics sums = inner_->compute_statistics(inner_request, thread_pool);
    if (request.cross == PassRequest::Cross::samples) {
      sums.cross = compute_product_transposed(sums.cross, transform_, &thread_pool);
    }
    return sums;
  }

  Matrix compute_covariance(ThreadPool& thread_pool) const override {
    return compute_product_transposed(
        compute_product(transform_, inner_->compute_covariance(thread_pool), &thread_pool),
        transform_, &thread_pool);
  }

  std::unique_ptr<Samples> select_subset(const Selection& selection,
                                         ThreadPool& thread_pool) const override {
    return std::make_unique<TransformedSamples>(inner_->select_subset(selection, thread_pool),
                                                transform_);
  }

  [[nodiscard]] Matrix gather_values(const Selection& selection) const override {
    return compute_product(transform_, inner_->gather_values(selection));
  }

 private:
  std::unique_ptr<Samples> inner_;
  Matrix transform_;
};

}  // namespace

Index choose_block_length(const Samples& whitened, Resampling resampling, ThreadPool& thread_pool) {
  constexpr double kCorrelationTimesPerBlock = 4;
  constexpr Index kMinBlockCount = 16;
  if (resampling != Resampling::blocks) return 1;
  // The cube root is the usual length of a block (Hall, Horowitz and Jing 1995).
  const auto min_length = static_cast<Index>(std::cbrt(whitened.get_sample_count()));
  const Matrix identity =
      Matrix::Identity(whitened.get_dimension_count(), whitened.get_dimension_count());
  const TimeSeries series = make_time_series(whitened, identity, thread_pool);
  if (!is_autocorrelated(series)) return min_length;
  const auto length = static_cast<Index>(
      kCorrelationTimesPerBlock * estimate_variance_inflation(series, 2, thread_pool).mean());
  return std::max(min_length, std::min(length, whitened.get_sample_count() / kMinBlockCount));
}

WhitenedResample draw_resample(const Samples& whitened, Index block_length, std::uint64_t seed,
                               ThreadPool& thread_pool) {
  std::unique_ptr<Samples> drawn =
      whitened.select_subset(Selection::make_half(block_length, seed), thread_pool);
  Matrix covariance = drawn->compute_covariance(thread_pool);
  // A resample can miss a rare source altogether.
  covariance.diagonal().array() += 1e-5 * covariance.diagonal().maxCoeff();
  Matrix whitening = invert_lower_triangular(compute_cholesky(covariance).value());
  return {std::make_unique<TransformedSamples>(std::move(drawn), whitening), whitening};
}

}  // namespace unmix
