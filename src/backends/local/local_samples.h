// `Samples` for the local CPU, in memory or in a scratch file. Both give bit-identical results.
#pragma once

#include "backends/local/panel_store.h"
#include "backends/samples.h"

namespace unmix {

/// The samples of `store`, restricted by each of `selections` in order.
std::unique_ptr<Samples> make_local_samples(StorePtr store,
                                            const std::vector<Selection>& selections = {});

/// Copies the samples of `view` to a new store that shares the memory budget of `store`.
StorePtr copy_view(const PanelStore& store, const SelectionView& view, ThreadPool& thread_pool);

}  // namespace unmix
