// The client and worker sides of a distributed fit. Python transports their messages as bytes.
#include "unmix/cluster.h"

#include <nanobind/stl/pair.h>

#include "bindings.h"

namespace unmix::python {
namespace {

using ShardArgument = nb::ndarray<const std::uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using ChunkArguments = std::vector<std::pair<Index, RecordingPtr>>;

nb::bytes to_bytes(const std::string& text) { return nb::bytes(text.data(), text.size()); }
std::string_view to_string_view(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

/// A Python object with the methods `send_requests` and `store`.
class PythonNodes : public Nodes {
 public:
  explicit PythonNodes(nb::object nodes) : nodes_(std::move(nodes)) {}
  ~PythonNodes() override {
    const nb::gil_scoped_acquire gil;
    nodes_.reset();
  }

  [[nodiscard]] std::vector<std::string> send_requests(
      const std::vector<std::string>& messages) const override {
    const nb::gil_scoped_acquire gil;
    std::vector<std::string> answers;
    for (const nb::handle response : call_method("send_requests", messages)) {
      answers.emplace_back(to_string_view(nb::cast<nb::bytes>(response)));
    }
    return answers;
  }

  [[nodiscard]] std::shared_ptr<const Nodes> store_shards(
      const std::vector<std::string>& messages) const override {
    const nb::gil_scoped_acquire gil;
    return std::make_shared<PythonNodes>(call_method("store", messages));
  }

 private:
  [[nodiscard]] nb::object call_method(const char* name,
                                       const std::vector<std::string>& messages) const {
    nb::list list;
    for (const std::string& message : messages) list.append(to_bytes(message));
    return nodes_.attr(name)(list);
  }

  nb::object nodes_;
};

RecordingPtr make_cluster_recording(nb::object nodes,
                                    const std::vector<std::pair<Index, Index>>& chunk_locations,
                                    Index n_channels) {
  std::vector<ChunkLocation> chunks;
  chunks.reserve(chunk_locations.size());
  for (const auto& [node, n_samples] : chunk_locations) chunks.push_back({node, n_samples});
  return make_cluster_recording(std::make_shared<PythonNodes>(std::move(nodes)), chunks,
                                n_channels);
}

std::vector<Chunk> to_node_data(const ChunkArguments& arguments) {
  std::vector<Chunk> chunks;
  for (const auto& [first, rows] : arguments) chunks.push_back({first, rows});
  return chunks;
}

std::span<const std::byte> to_node_data(const ShardArgument& shard) {
  return std::as_bytes(std::span(shard.data(), shard.size()));
}

template <class Function>
auto call_without_gil(const Function& function) {
  const nb::gil_scoped_release release;
  return function();
}

template <class NodeData>
void bind_node(nb::module_& module) {
  const auto handle_node_request = [](const NodeData& node_data, const nb::bytes& message,
                                      int n_threads) {
    const std::string_view text = to_string_view(message);
    return to_bytes(call_without_gil(
        [&] { return handle_request(to_node_data(node_data), text, {n_threads}); }));
  };
  const auto make_shard_array = [](const NodeData& node_data, const nb::bytes& message,
                                   int n_threads) {
    const std::string_view text = to_string_view(message);
    auto* shard = new Shard(
        call_without_gil([&] { return make_shard(to_node_data(node_data), text, {n_threads}); }));
    const nb::capsule owner(shard,
                            [](void* pointer) noexcept { delete static_cast<Shard*>(pointer); });
    return nb::ndarray<nb::numpy, std::uint8_t>(shard->bytes.data(), {shard->bytes.size()}, owner);
  };
  module.def("handle_request", handle_node_request, "node_data"_a, "message"_a, "n_threads"_a);
  module.def("make_shard", make_shard_array, "node_data"_a, "message"_a, "n_threads"_a);
}

}  // namespace

void bind_cluster(nb::module_& module) {
  module.def("cluster_recording", make_cluster_recording, "nodes"_a, "locations"_a, "n_channels"_a);
  bind_node<ShardArgument>(module);
  bind_node<ChunkArguments>(module);
}

}  // namespace unmix::python
