// The back end that keeps the samples on a GPU.
#pragma once

#include "backends/cuda/gpu.h"
#include "backends/local/panel_store.h"
#include "backends/samples.h"

namespace unmix::cuda {

/// Uploads `store`, which is not needed afterwards. The first pass of each kind also runs on a
/// subsample on both GPU and CPU, and the results are compared. Each working array holds about
/// `chunk_values` values.
std::unique_ptr<Samples> make_gpu_samples(std::shared_ptr<Gpu> gpu, const StorePtr& store,
                                          ThreadPool& thread_pool,
                                          Index chunk_values = Index{1} << 24);

}  // namespace unmix::cuda
