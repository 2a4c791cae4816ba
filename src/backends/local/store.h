// Making the whitened copy of a recording.
#pragma once

#include <vector>

#include "backends/local/panel_store.h"
#include "backends/samples.h"
#include "unmix/recording.h"

namespace unmix {

struct StoredSamples {
  std::unique_ptr<Samples> samples;
  /// The maximum squared sample norm in each panel of `kPanel` samples.
  std::vector<double> max_squared_norms;
  /// The store that `samples` reads, if it is local.
  StorePtr store{};
};

/// The maximum squared norm of weights (x - mean) in each panel of the samples x of `recording`.
/// Stores no samples.
std::vector<double> compute_max_squared_norms(const Recording& recording, const Vector& mean,
                                              const Matrix& weights, ThreadPool& thread_pool);

/// Writes weights (x - mean) to `store` for each sample x of `recording`, and returns each panel's
/// maximum squared norm. The product is computed in float64.
std::vector<double> fill_store(PanelStore& store, const Recording& recording, const Vector& mean,
                               const Matrix& weights, ThreadPool& thread_pool);

/// Like `fill_store`, with a new store of `preparation.precision`, limited by `preparation.memory`.
StoredSamples store_samples(const Recording& recording, const Vector& mean, const Matrix& weights,
                            const Preparation& preparation, ThreadPool& thread_pool);

}  // namespace unmix
