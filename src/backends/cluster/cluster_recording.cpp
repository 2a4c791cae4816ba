// The backend for raw rows on a cluster: sends each screening and whitening step to the nodes, and
// merges their responses.
#include <algorithm>

#include "backends/cluster/messages.h"
#include "backends/cluster/remote_samples.h"

namespace unmix {
namespace cluster {
namespace {

class ClusterBackend : public Backend {
 public:
  /// `placement` must describe exactly the rows in `ranges`.
  ClusterBackend(const Recording& source, std::vector<Range> ranges,
                 std::shared_ptr<const Nodes> nodes, Placement placement)
      : Backend(source, std::move(ranges)),
        nodes_(std::move(nodes)),
        placement_(std::move(placement)) {}

  void read(Index first, Rows<double> out) const override {
    const std::vector<Range> ranges{{first, first + out.n_columns}};
    const ClusterBackend selected(*this, ranges, nodes_, placement_.select_ranges(ranges));
    const auto responses = selected.send_requests<Matrix>(selected.make_messages(Job::read));
    for (const Placement::Segment& segment : selected.placement_.get_segments()) {
      for (Index row = 0; row < out.n_rows; ++row) {
        std::copy_n(&responses[segment.node](row, segment.local), segment.size,
                    out.row(row) + segment.first);
      }
    }
  }

  [[nodiscard]] std::unique_ptr<Backend> select_rows(std::vector<Range> ranges) const override {
    return std::make_unique<ClusterBackend>(*this, ranges, nodes_,
                                            placement_.select_ranges(ranges));
  }

  MomentSums accumulate_moments(const MomentRequest& plan, ThreadPool& /*team*/) const override {
    const Placement::Split split = placement_.split_by_node(plan.sample_indices);
    MomentRequest node_plan = plan;
    // A short zero run on one node may continue a run on another node.
    node_plan.min_zero_run_length = std::min<Index>(plan.min_zero_run_length, 1);
    auto responses = send_requests<MomentSums>(
        make_node_messages([&](Index node, const std::vector<Range>& rows) {
          node_plan.sample_indices = split.locals[node];
          return make_message(Job::channel_statistics, rows, node_plan);
        }));

    MomentSums total{.sample = Matrix(n_channels(), plan.sample_indices.size())};
    std::vector<std::vector<Range>> missing;
    std::vector<std::vector<Range>> zero_runs;
    for (MomentSums& part : responses) {
      total.sums.resize(std::max(total.sums.size(), part.sums.size()));
      for (std::size_t k = 0; k < part.sums.size(); ++k) total.sums[k] += part.sums[k];
      missing.push_back(std::move(part.missing));
      zero_runs.push_back(std::move(part.zero_runs));
      total.n_zero_rows += part.n_zero_rows;
    }
    total.missing = placement_.to_global_ranges(missing);
    total.zero_runs = placement_.to_global_ranges(zero_runs);
    std::vector<Index> next(responses.size());
    for (Index k = 0; k < total.sample.cols(); ++k) {
      total.sample.col(k) = responses[split.nodes[k]].sample.col(next[split.nodes[k]]++);
    }
    return total;
  }

  Matrix multiply_by_covariance(const Vector& mean, const Matrix& rows,
                                ThreadPool& /*team*/) const override {
    const auto responses =
        send_requests<Matrix>(make_messages(Job::covariance_product, mean, rows));
    Matrix total = Matrix::Zero(rows.rows(), rows.cols());
    for (Index node = 0; node < placement_.n_nodes(); ++node) {
      const auto count = static_cast<double>(placement_.size(node));
      if (count > 0) total += count * responses[node];
    }
    return total / static_cast<double>(n_samples());
  }

  Eigen::VectorXf compute_distances(const DistanceMetric& metric,
                                    ThreadPool& /*team*/) const override {
    const auto responses = send_requests<Eigen::VectorXf>(make_messages(Job::distances, metric));
    Eigen::VectorXf distances(n_samples());
    for (const Placement::Segment& segment : placement_.get_segments()) {
      distances.segment(segment.first, segment.size) =
          responses[segment.node].segment(segment.local, segment.size);
    }
    return distances;
  }

  StoredSamples store_whitened(const Vector& mean, const Matrix& weights,
                               const Preparation& preparation,
                               ThreadPool& /*team*/) const override {
    const Precision precision = preparation.precision;
    return make_remote_samples(
        nodes_->store_shards(make_messages(Job::store, mean, weights, precision)), placement_,
        weights.rows(), precision);
  }

 private:
  /// Returns `write(node, rows)` for each node that has rows, and an empty message for the others.
  template <class Write>
  [[nodiscard]] std::vector<std::string> make_node_messages(const Write& write) const {
    std::vector<std::string> written;
    for (const std::vector<Range>& rows : placement_.get_original_ranges()) {
      written.push_back(rows.empty() ? "" : write(std::ssize(written), rows));
    }
    return written;
  }

  template <class... T>
  [[nodiscard]] std::vector<std::string> make_messages(Job job, const T&... values) const {
    return make_node_messages(
        [&](Index, const std::vector<Range>& rows) { return make_message(job, rows, values...); });
  }

  template <class Response>
  [[nodiscard]] std::vector<Response> send_requests(
      const std::vector<std::string>& requests) const {
    std::vector<Response> answers;
    for (const std::string& bytes : nodes_->send_requests(requests)) {
      answers.push_back(requests[answers.size()].empty() ? Response()
                                                         : Reader(bytes).read_next<Response>());
    }
    return answers;
  }

  std::shared_ptr<const Nodes> nodes_;
  Placement placement_;
};

class ClusterRecording : public ExternalRecording {
 public:
  ClusterRecording(std::shared_ptr<const Nodes> nodes, Placement placement, Index n_channels)
      : ExternalRecording(
            {.channels = std::vector<Channel>(n_channels), .n_samples = placement.size()}),
        nodes_(std::move(nodes)),
        placement_(std::move(placement)) {}

  void read(Index first, Rows<double> out) const override {
    open_backend(Device::cpu)->read(first, out);
  }

  [[nodiscard]] std::unique_ptr<Backend> open_backend(Device device) const override {
    if (device != Device::cpu)
      throw OptionError("device is cuda, but a cluster fit supports only CPUs");
    return std::make_unique<ClusterBackend>(*this, complement_ranges({}, n_samples()), nodes_,
                                            placement_);
  }

 private:
  std::shared_ptr<const Nodes> nodes_;
  Placement placement_;
};

}  // namespace
}  // namespace cluster

RecordingPtr make_cluster_recording(std::shared_ptr<const Nodes> nodes,
                                    const std::vector<ChunkLocation>& chunks, Index n_channels) {
  Index n_nodes = 0;
  for (const ChunkLocation& chunk : chunks) {
    if (chunk.node < 0 || chunk.n_samples < 0) {
      throw OptionError("the node index and n_samples of a chunk must not be negative");
    }
    n_nodes = std::max(n_nodes, chunk.node + 1);
  }
  cluster::Placement placement(n_nodes);
  for (const ChunkLocation& chunk : chunks) {
    placement.append_range(chunk.node, {placement.size(), placement.size() + chunk.n_samples});
  }
  return std::make_shared<cluster::ClusterRecording>(std::move(nodes), std::move(placement),
                                                     n_channels);
}

}  // namespace unmix
