// Fitting data that is distributed over other processes (nodes). The library encodes and decodes
// the messages, and the caller transports them, as the Python package does through Dask.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "unmix/export.h"
#include "unmix/recording.h"

namespace UNMIX_EXPORT unmix {

/// The transport to the nodes. Each call takes one message per node; an empty message is not sent.
/// Calls may be concurrent. Exceptions propagate through the fit.
class Nodes {
 public:
  virtual ~Nodes() = default;

  /// Returns the result of `handle_request` on each node.
  [[nodiscard]] virtual std::vector<std::string> send_requests(
      const std::vector<std::string>& messages) const = 0;

  /// Stores the result of `make_shard` on each node. The returned object sends requests to those
  /// shards, and frees them on destruction.
  [[nodiscard]] virtual std::shared_ptr<const Nodes> store_shards(
      const std::vector<std::string>& messages) const = 0;
};

/// A range of consecutive samples, and the 0-based index of the node that holds it.
struct ChunkLocation {
  Index node = 0;
  Index n_samples = 0;
};

/// The concatenation of `chunks`. Fitting it transfers only small matrices and bounded subsamples.
RecordingPtr make_cluster_recording(std::shared_ptr<const Nodes> nodes,
                                    const std::vector<ChunkLocation>& chunks, Index n_channels);

/// A chunk on a node, which starts at sample `first` of the complete recording.
struct Chunk {
  Index first = 0;
  RecordingPtr rows{};
};

/// A node's whitened samples, as plain bytes that may be copied, moved or recomputed.
struct Shard {
  std::span<std::byte> bytes{};
  std::shared_ptr<const void> owner{};
};

// The node-side functions. All are stateless. `chunks` must be in ascending order.
std::string handle_request(const std::vector<Chunk>& chunks, std::string_view message,
                           const Execution& execution = {});
Shard make_shard(const std::vector<Chunk>& chunks, std::string_view message,
                 const Execution& execution = {});
std::string handle_request(std::span<const std::byte> shard, std::string_view message,
                           const Execution& execution = {});
Shard make_shard(std::span<const std::byte> shard, std::string_view message,
                 const Execution& execution = {});

}  // namespace unmix
