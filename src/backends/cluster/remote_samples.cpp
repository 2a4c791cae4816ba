#include "backends/cluster/remote_samples.h"

#include <algorithm>
#include <mutex>

#include "backends/cluster/messages.h"
#include "backends/local/local_samples.h"

namespace unmix::cluster {
namespace {

// A subsample up to this size is fetched, since a pass over it takes less than a round trip.
constexpr Index kMaxFetchBytes = Index{16} << 20;

/// One node's shard, and the selections applied to it.
struct ShardView {
  StoreShape shape;
  std::vector<Selection> selections{};

  template <class... T>
  [[nodiscard]] std::string make_request(Job job, const T&... values) const {
    return make_message(job, shape, selections, values...);
  }
  [[nodiscard]] ShardView append_selection(Selection selection) const {
    ShardView view = *this;
    view.selections.push_back(std::move(selection));
    return view;
  }
};

template <class Table>
void add_weighted(Table& total, const Table& part, double weight) {
  total = total.size() == 0 ? Table(weight * part) : Table(total + weight * part);
}

void add_weighted(PassStatistics& total, const PassStatistics& part, double weight) {
  auto& [loss, slope, squared_score, cross, curvature, counts, minimum, maximum] = total;
  add_weighted(loss, part.loss, weight);
  add_weighted(slope, part.slope, weight);
  add_weighted(squared_score, part.squared_score, weight);
  add_weighted(cross, part.cross, weight);
  add_weighted(curvature, part.curvature, weight);
  add_weighted(counts, part.counts, 1);
  minimum = minimum.size() == 0 ? part.minimum : Vector(minimum.cwiseMin(part.minimum));
  maximum = maximum.size() == 0 ? part.maximum : Vector(maximum.cwiseMax(part.maximum));
}

class RemoteSamples : public Samples {
 public:
  RemoteSamples(std::shared_ptr<const Nodes> shards, std::vector<ShardView> parts,
                Placement placement)
      : shards_(std::move(shards)), parts_(std::move(parts)), placement_(std::move(placement)) {}

  /// All the samples of some shards.
  static std::unique_ptr<RemoteSamples> from_shards(std::shared_ptr<const Nodes> shards,
                                                    const Placement& placement, Index n_dimensions,
                                                    Precision precision) {
    std::vector<ShardView> parts;
    parts.reserve(placement.n_nodes());
    for (Index node = 0; node < placement.n_nodes(); ++node) {
      parts.push_back({{n_dimensions, placement.size(node), precision}});
    }
    return std::make_unique<RemoteSamples>(std::move(shards), std::move(parts), placement);
  }

  [[nodiscard]] Index get_sample_count() const override { return placement_.size(); }
  [[nodiscard]] Index get_dimension_count() const override { return parts_[0].shape.n_dimensions; }
  [[nodiscard]] Precision get_precision() const override { return parts_[0].shape.precision; }

  PassStatistics compute_statistics(const PassRequest& request,
                                    ThreadPool& thread_pool) const override {
    thread_pool.throw_if_stop_requested();
    return compute_weighted_mean<PassStatistics>(Job::reduce, request);
  }

  Matrix compute_covariance(ThreadPool& /*team*/) const override {
    return compute_weighted_mean<Matrix>(Job::covariance);
  }

  std::unique_ptr<Samples> select_subset(const Selection& selection,
                                         ThreadPool& thread_pool) const override {
    const Index count = SelectionView(get_sample_count(), {selection}).size();
    if (selection.kind == Selection::Kind::listed ||
        make_shape(count).get_byte_count() <= kMaxFetchBytes) {
      return fetch_samples(selection, thread_pool);
    }
    // Each node selects its fraction from its local samples.
    std::vector<ShardView> parts;
    Placement placement(placement_.n_nodes());
    for (Index node = 0; node < placement_.n_nodes(); ++node) {
      Selection node_selection = selection;
      node_selection.seed += node;
      if (node_selection.kind == Selection::Kind::stratified)
        node_selection.size = std::lround(get_sample_fraction(node) * count);
      placement.append_range(node,
                             {0, SelectionView(placement_.size(node), {node_selection}).size()});
      parts.push_back(parts_[node].append_selection(std::move(node_selection)));
    }
    auto view = std::make_unique<RemoteSamples>(shards_, std::move(parts), std::move(placement));
    // A pass over a view still reads all of a node's samples, so a small selection is copied into
    // shards of its own.
    if (8 * count > get_sample_count()) return view;
    return from_shards(shards_->store_shards(view->make_messages(Job::copy)), view->placement_,
                       get_dimension_count(), get_precision());
  }

  [[nodiscard]] Matrix gather_values(const Selection& selection) const override {
    // Cached, because solvers request the same small selection in every iteration.
    const std::scoped_lock lock(gathered_mutex_);
    if (gathered_.size() == 0 || selection != gathered_selection_) {
      ThreadPool serial_pool({.n_threads = 1});
      const std::unique_ptr<Samples> fetched = fetch_samples(selection, serial_pool);
      gathered_ = fetched->gather_values(Selection::make_stratified(fetched->get_sample_count()));
      gathered_selection_ = selection;
    }
    return gathered_;
  }

  template <class... T>
  [[nodiscard]] std::vector<std::string> make_messages(Job job, const T&... values) const {
    std::vector<std::string> written(parts_.size());
    for (Index node = 0; node < placement_.n_nodes(); ++node) {
      if (placement_.size(node) > 0) written[node] = parts_[node].make_request(job, values...);
    }
    return written;
  }

 private:
  [[nodiscard]] StoreShape make_shape(Index count) const {
    return {get_dimension_count(), count, get_precision()};
  }
  [[nodiscard]] double get_sample_fraction(Index node) const {
    return static_cast<double>(placement_.size(node)) / static_cast<double>(get_sample_count());
  }

  template <class Response, class... T>
  [[nodiscard]] Response compute_weighted_mean(Job job, const T&... values) const {
    const std::vector<std::string> responses =
        shards_->send_requests(make_messages(job, values...));
    Response total;
    for (Index node = 0; node < placement_.n_nodes(); ++node) {
      if (placement_.size(node) == 0) continue;
      add_weighted(total, Reader(responses[node]).read_next<Response>(), get_sample_fraction(node));
    }
    return total;
  }

  /// Fetches the same samples, in the same order, as `selection` yields in memory.
  [[nodiscard]] std::unique_ptr<Samples> fetch_samples(const Selection& selection,
                                                       ThreadPool& thread_pool) const {
    Placement::Split split =
        placement_.split_by_node(selection.compute_indices(get_sample_count()));
    std::vector<std::string> requests(parts_.size());
    std::vector<Index> next;  // Each node's sample offset in the concatenated responses.
    Index n_joined = 0;
    for (Index node = 0; node < placement_.n_nodes(); ++node) {
      next.push_back(n_joined);
      n_joined += round_up(std::ssize(split.locals[node]), kPanel);
      if (split.locals[node].empty()) continue;
      requests[node] = parts_[node]
                           .append_selection(Selection::make_listed(split.locals[node]))
                           .make_request(Job::copy);
    }
    std::string joined;
    joined.reserve(make_shape(n_joined).get_byte_count());
    for (const std::string& response : shards_->send_requests(requests)) joined += response;
    std::vector<Index> order;
    order.reserve(split.nodes.size());
    for (const Index node : split.nodes) order.push_back(next[node]++);
    const PanelStore unordered(make_shape(n_joined), std::as_bytes(std::span(joined)));
    return make_local_samples(
        copy_view(unordered, SelectionView(n_joined, {Selection::make_listed(std::move(order))}),
                  thread_pool));
  }

  std::shared_ptr<const Nodes> shards_;
  std::vector<ShardView> parts_;
  Placement placement_;

  mutable std::mutex gathered_mutex_;
  mutable Selection gathered_selection_;
  mutable Matrix gathered_;
};

/// Returns `StoredSamples::peaks` for all samples. Global panels are not aligned with node panels,
/// so each gets the maximum peak of the node panels that it overlaps.
std::vector<double> merge_peaks(const std::vector<std::string>& responses,
                                const Placement& placement) {
  std::vector<std::vector<double>> locals(responses.size());
  for (Index node = 0; node < placement.n_nodes(); ++node) {
    if (placement.size(node) > 0)
      locals[node] = Reader(responses[node]).read_next<std::vector<double>>();
  }
  std::vector<double> peaks(divide_up(placement.size(), kPanel));
  for (const Placement::Segment& segment : placement.get_segments()) {
    for (Index offset = 0; offset < segment.size;) {
      const Index sample = segment.first + offset;
      const Index local = segment.local + offset;
      peaks[sample / kPanel] =
          std::max(peaks[sample / kPanel], locals[segment.node][local / kPanel]);
      offset += kPanel - std::max(sample % kPanel, local % kPanel);
    }
  }
  return peaks;
}

}  // namespace

StoredSamples make_remote_samples(const std::shared_ptr<const Nodes>& shards,
                                  const Placement& placement, Index n_dimensions,
                                  Precision precision) {
  auto samples = RemoteSamples::from_shards(shards, placement, n_dimensions, precision);
  std::vector<double> peaks =
      merge_peaks(shards->send_requests(samples->make_messages(Job::peaks)), placement);
  return {std::move(samples), std::move(peaks)};
}

}  // namespace unmix::cluster
