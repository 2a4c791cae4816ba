#include "unmix/cluster.h"

#include <gmock/gmock.h>

#include <atomic>

#include "backend_checks.h"
#include "backends/cluster/messages.h"
#include "backends/local/local_samples.h"

namespace unmix::backend_checks {
namespace {

using testing::HasSubstr;

/// In-process nodes that count the bytes of their requests and responses.
struct LocalNodes : Nodes {
  [[nodiscard]] std::vector<std::string> send_requests(
      const std::vector<std::string>& messages) const override {
    std::vector<std::string> answers(messages.size());
    for (std::size_t node = 0; node < messages.size(); ++node) {
      if (messages[node].empty()) continue;
      answers[node] = shards.empty() ? handle_request(chunks[node], messages[node], {1})
                                     : handle_request(shards[node].bytes, messages[node], {1});
      *n_bytes += std::ssize(messages[node]) + std::ssize(answers[node]);
    }
    return answers;
  }

  [[nodiscard]] std::shared_ptr<const Nodes> store_shards(
      const std::vector<std::string>& messages) const override {
    auto stored = std::make_shared<LocalNodes>(*this);
    stored->shards.assign(messages.size(), {});
    for (std::size_t node = 0; node < messages.size(); ++node) {
      if (messages[node].empty()) continue;
      stored->shards[node] = shards.empty() ? make_shard(chunks[node], messages[node])
                                            : make_shard(shards[node].bytes, messages[node]);
    }
    return stored;
  }

  std::vector<std::vector<Chunk>> chunks{3};
  std::vector<Shard> shards;
  std::shared_ptr<std::atomic<Index>> n_bytes = std::make_shared<std::atomic<Index>>();
};

/// Splits `data` into chunks, cycling through `sizes`, and assigns them round-robin to three nodes.
RecordingPtr distribute_chunks(
    const Matrix& data, const std::vector<Index>& sizes = {700, 0, 1, 3, 130},
    const std::shared_ptr<LocalNodes>& nodes = std::make_shared<LocalNodes>()) {
  std::vector<ChunkLocation> places;
  for (Index first = 0, k = 0; first < data.cols(); first += places.back().n_samples, ++k) {
    const Index size = std::min(sizes[k % sizes.size()], data.cols() - first);
    const ArrayLayout layout{ValueType::float64, size, data.rows(), 8, 8 * data.cols()};
    places.push_back({k % 3, size});
    nodes->chunks[k % 3].push_back({first, array_recording(data.data() + first, layout)});
  }
  return make_cluster_recording(nodes, places, data.rows());
}

TEST(Cluster, MatchesInMemoryStatistics) {
  const Matrix data = make_mixture(3, 3000);
  ThreadPool thread_pool;
  for (const Precision precision : {Precision::float32, Precision::float64}) {
    const Preparation preparation{.precision = precision, .leave_out = {{5, 702}, {1000, 1001}}};
    const double tolerance = precision == Precision::float32 ? 2e-5 : 1e-9;
    const auto remote = whiten(*distribute_chunks(data), preparation).samples;
    const auto local = whiten(*as_recording(data), preparation).samples;
    expect_same_samples(*remote, *local, tolerance);
    for (const Selection& selection :
         {Selection::make_stratified(500), Selection::make_half(17, 1)}) {
      expect_same_samples(*remote->select_subset(selection, thread_pool),
                          *local->select_subset(selection, thread_pool), tolerance);
    }
  }
}

TEST(Cluster, ExcludesSameRowsAsInMemoryBackend) {
  Matrix data = make_mixture(3, 6000).array() + 50;
  data(1, 702) = std::nan("");
  data.middleCols(1530, 20).setZero();  // Across four chunks.
  data(2, 833) = data(0, 4000) = -99999;
  const Preparation preparation{.skip_missing = true};
  const WhitenedData remote = whiten(*distribute_chunks(data), preparation);
  const WhitenedData local = whiten(*as_recording(data), preparation);
  ASSERT_EQ(local.findings.size(), 3);
  ASSERT_EQ(remote.findings.size(), 3);
  for (int k = 0; k < 3; ++k) EXPECT_EQ(remote.findings[k].samples, local.findings[k].samples);
  EXPECT_LT(compute_max_difference(remote.whitening.whitening, local.whitening.whitening), 1e-9);

  EXPECT_THAT(get_error_message<InputError>([&] { whiten(*distribute_chunks(data)); }),
              HasSubstr("row 702, channel 1"));
}

TEST(Cluster, ReducesWideDataWithoutFullCovariance) {
  const Matrix data = multiply_reference(make_random_matrix(300, 2, 5), make_mixture(2, 100));
  const Preparation preparation{.n_components = 2};
  EXPECT_LT(compute_max_difference(
                whiten(*distribute_chunks(data, {60}), preparation).whitening.dewhitening,
                whiten(*as_recording(data), preparation).whitening.dewhitening),
            1e-9);
}

TEST(Cluster, DoesNotTransferLargeSelection) {
  const Matrix data = make_random_matrix(1, 4'400'000, 1);
  const auto nodes = std::make_shared<LocalNodes>();
  const auto samples =
      whiten(*distribute_chunks(data, {1'000'000}, nodes), {.precision = Precision::float64})
          .samples;
  ThreadPool thread_pool;
  for (const Selection& selection :
       {Selection::make_stratified(2'200'000), Selection::make_half(100, 1)}) {
    const auto selected = samples->select_subset(selection, thread_pool);
    EXPECT_NEAR(selected->get_sample_count(), 2'200'000, 2);
    EXPECT_NEAR(selected->compute_covariance(thread_pool)(0, 0), 1, 2e-3);
    EXPECT_NEAR(selected->gather_values(Selection::make_stratified(1000)).squaredNorm(), 1000, 100);
  }
  EXPECT_LT(*nodes->n_bytes, 8 * data.size() / 20);
}

TEST(Cluster, CopiesSelectionIntoNewShard) {
  const Matrix data = make_mixture(3, 1000);
  const StoreShape shape{3, 1000, Precision::float64};
  const std::vector selections{Selection::make_stratified(100)};
  const Shard full_shard =
      make_shard({{0, as_recording(data)}},
                 cluster::make_message(cluster::Job::store, std::vector<Range>{{0, 1000}},
                                       Vector(Vector::Zero(3)), Matrix(Matrix::Identity(3, 3)),
                                       shape.precision));
  const Shard subset_shard =
      make_shard(full_shard.bytes, cluster::make_message(cluster::Job::copy, shape, selections));
  const auto store =
      std::make_shared<PanelStore>(StoreShape{3, 100, shape.precision}, subset_shard.bytes);
  expect_close(make_local_samples(store)->gather_values(Selection::make_stratified(100)),
               data(Eigen::indexing::all, selections[0].compute_indices(1000)), 0);
}

TEST(Cluster, RejectsVersionMismatchAndTruncatedMessage) {
  const auto serialize_string = [](const std::string& text) {
    const Index size = std::ssize(text);
    return std::string(reinterpret_cast<const char*>(&size), sizeof size) + text;
  };
  const auto get_request_error = [](const std::string& bytes) {
    return get_error_message<Error>([&] { handle_request(std::span<const std::byte>(), bytes); });
  };
  EXPECT_THAT(get_request_error(serialize_string("0.0.1")), HasSubstr("but the fit runs on 0.0.1"));
  EXPECT_THAT(get_request_error(serialize_string(std::string(get_version()))),
              HasSubstr("truncated"));
}

}  // namespace
}  // namespace unmix::backend_checks
