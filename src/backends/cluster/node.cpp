// Request handlers of a node: the steps of a single-machine fit, applied to the node's rows.

#include <algorithm>
#include <cstring>
#include <format>

#include "backends/cluster/messages.h"
#include "backends/local/local_backend.h"
#include "backends/local/local_samples.h"
#include "backends/local/store.h"
#include "unmix/cluster.h"

namespace unmix {
namespace cluster {
namespace {

Index get_chunk_end(const Chunk& chunk) { return chunk.first + chunk.rows->n_samples(); }

/// A node's chunks at their offsets in the full recording, so that error messages report the user's
/// row numbers. Rows between the chunks read as zero.
class NodeRecording : public Recording {
 public:
  explicit NodeRecording(const std::vector<Chunk>& chunks)
      : Recording({.channels = chunks.at(0).rows->info().channels,
                   .n_samples = get_chunk_end(chunks.back())}),
        chunks_(chunks) {}

  void read(Index first, Rows<double> out) const override {
    auto chunk = std::ranges::upper_bound(chunks_, first, {}, get_chunk_end);
    for (Index position = first, end = first + out.n_columns; position < end; ++chunk) {
      const Index begin = std::clamp(chunk->first, position, end);
      for (Index row = 0; begin > position && row < out.n_rows; ++row) {
        std::fill_n(out.row(row) + position - first, begin - position, 0.0);
      }
      position = std::min(get_chunk_end(*chunk), end);
      if (position > begin)
        chunk->rows->read(begin - chunk->first, out.slice_columns(begin - first, position - begin));
    }
  }

 private:
  const std::vector<Chunk>& chunks_;
};

Job read_job(Reader& reader) {
  if (const auto sender_version = reader.read_next<std::string>();
      sender_version != get_version()) {
    throw Error(std::format(
        "a node has unmix {}, but the fit runs on {}; install the same version on all nodes",
        get_version(), sender_version));
  }
  return reader.read_next<Job>();
}

/// The parsed header of a request on chunks.
struct RowJob {
  RowJob(const std::vector<Chunk>& chunks, Reader& reader)
      : job(read_job(reader)),
        recording(chunks),
        rows(recording, merge_ranges(reader.read_next<std::vector<Range>>())) {
    if (rows.n_samples() > 0 && rows.get_ranges().back().end > recording.n_samples()) {
      throw InputError("a chunk has fewer rows than the array declares");
    }
  }

  Job job;
  NodeRecording recording;
  LocalBackend rows;
};

/// The parsed header of a request on a shard.
struct ShardJob {
  ShardJob(std::span<const std::byte> shard, Reader& reader)
      : job(read_job(reader)),
        store(std::make_shared<const PanelStore>(reader.read_next<StoreShape>(), shard)),
        selections(reader.read_next<std::vector<Selection>>()) {}

  [[nodiscard]] std::unique_ptr<Samples> make_samples() const {
    return make_local_samples(store, selections);
  }
  [[nodiscard]] StorePtr copy_selection(ThreadPool& thread_pool) const {
    return copy_view(*store, SelectionView(store->get_shape().n_samples, selections), thread_pool);
  }

  Job job;
  StorePtr store;
  std::vector<Selection> selections;
};

[[noreturn]] void throw_unexpected_job() {
  throw Error("the message's job type is not supported by this handler");
}

}  // namespace
}  // namespace cluster

std::string handle_request(const std::vector<Chunk>& chunks, std::string_view message,
                           const Execution& execution) {
  using namespace cluster;
  Reader reader(message);
  const RowJob header(chunks, reader);
  ThreadPool thread_pool(execution);
  switch (header.job) {
    case Job::read: {
      Matrix values(header.rows.n_channels(), header.rows.n_samples());
      header.rows.read(0, view_rows(values));
      return Writer::to_bytes(values);
    }
    case Job::channel_statistics:
      return Writer::to_bytes(
          header.rows.accumulate_moments(reader.read_next<MomentRequest>(), thread_pool));
    case Job::covariance_product: {
      const auto mean = reader.read_next<Vector>();
      return Writer::to_bytes(
          header.rows.multiply_by_covariance(mean, reader.read_next<Matrix>(), thread_pool));
    }
    case Job::distances:
      return Writer::to_bytes(
          header.rows.compute_distances(reader.read_next<DistanceMetric>(), thread_pool));
    default:
      throw_unexpected_job();
  }
}

Shard make_shard(const std::vector<Chunk>& chunks, std::string_view message,
                 const Execution& execution) {
  using namespace cluster;
  Reader reader(message);
  const RowJob header(chunks, reader);
  if (header.job != Job::store) throw_unexpected_job();
  const auto mean = reader.read_next<Vector>();
  const auto weights = reader.read_next<Matrix>();
  const StoreShape shape{weights.rows(), header.rows.n_samples(), reader.read_next<Precision>()};

  const Index n_peaks = divide_up(shape.n_samples, kPanel);
  const Index n_bytes =
      shape.get_byte_count() + std::ssize(Writer::to_bytes(std::vector<double>(n_peaks)));
  const auto buffer = std::make_shared<Buffer<std::byte>>(1, n_bytes, n_bytes);
  const std::span<std::byte> bytes(buffer->get_rows().data, n_bytes);
  PanelStore store(shape, bytes);
  ThreadPool thread_pool(execution);
  const std::string peaks =
      Writer::to_bytes(fill_store(store, header.rows, mean, weights, thread_pool));
  std::memcpy(&bytes[shape.get_byte_count()], peaks.data(), peaks.size());
  return {bytes, buffer};
}

std::string handle_request(std::span<const std::byte> shard, std::string_view message,
                           const Execution& execution) {
  using namespace cluster;
  const auto bytes_to_string = [](std::span<const std::byte> bytes) {
    return std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  };
  Reader reader(message);
  const ShardJob header(shard, reader);
  ThreadPool thread_pool(execution);
  switch (header.job) {
    case Job::peaks:
      return bytes_to_string(shard.subspan(header.store->get_shape().get_byte_count()));
    case Job::reduce:
      return Writer::to_bytes(
          header.make_samples()->compute_statistics(reader.read_next<PassRequest>(), thread_pool));
    case Job::covariance:
      return Writer::to_bytes(header.make_samples()->compute_covariance(thread_pool));
    case Job::copy:
      return bytes_to_string(header.copy_selection(thread_pool)->get_bytes());
    default:
      throw_unexpected_job();
  }
}

Shard make_shard(std::span<const std::byte> shard, std::string_view message,
                 const Execution& execution) {
  using namespace cluster;
  Reader reader(message);
  const ShardJob header(shard, reader);
  if (header.job != Job::copy) throw_unexpected_job();
  ThreadPool thread_pool(execution);
  const StorePtr copy = header.copy_selection(thread_pool);
  return {copy->get_bytes(), copy};
}

}  // namespace unmix
