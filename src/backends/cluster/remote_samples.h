// The back end whose passes run on the nodes of a cluster.
#pragma once

#include "backends/cluster/placement.h"
#include "backends/local/store.h"
#include "unmix/cluster.h"

namespace unmix::cluster {

/// Returns the samples stored in `shards`. Blocks until the shards are created.
StoredSamples make_remote_samples(const std::shared_ptr<const Nodes>& shards,
                                  const Placement& placement, Index n_dimensions,
                                  Precision precision);

}  // namespace unmix::cluster
