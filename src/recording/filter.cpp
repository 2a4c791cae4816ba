// A forward-backward filter needs an entire segment before it can output any sample. It therefore
// runs once in advance and saves its state at chunk boundaries. Any chunk can then be recomputed
// independently and bit-identically, without storing a copy of the recording.
#include <cmath>
#include <deque>
#include <mutex>
#include <optional>
#include <utility>

#include "recording/cascade.h"
#include "recording/filter_design.h"
#include "recording/read_block.h"
#include "recording/segments.h"
#include "unmix/signals.h"

namespace unmix {
namespace {

/// Recent chunks are cached, since most reads are shorter than a chunk.
constexpr Index kCachedValues = 1 << 20;

/// The state of one channel group at the entry of a chunk, for each direction.
struct FilterState {
  /// The segment's first value. It is subtracted so that a constant channel is exactly zero, and
  /// stays constant.
  Lanes level{};
  Cascade forwards{};
  Cascade backwards{};
};

struct FilterChunk : FilterSegment {
  /// Empty if the chunk is an entire segment, which needs no state from adjacent chunks.
  std::vector<FilterState> states{};
};

/// Pads a segment boundary by reflection about the local trend, which adds no discontinuity in
/// value or slope to cause high-pass ringing. `rows` are the samples adjacent to that boundary.
std::vector<Lanes> make_reflection_padding(Rows<double> rows, const Lanes& level, bool is_start) {
  const Index count = rows.n_columns;
  std::vector<Lanes> image(count);
  for (Index lane = 0; lane < rows.n_rows; ++lane) {
    double moment = 0;
    for (Index index = 0; index < count; ++index) {
      image[index][lane] = rows.row(lane)[count - 1 - index] - level[lane];
      moment += image[index][lane] * (index - (count - 1) / 2.0);
    }
    const double slope = count < 2 ? 0 : 12 * moment / (count * (count * (count + 0.0) - 1));
    for (Index index = 0; index < count; ++index) {
      image[index][lane] -= 2 * slope * (is_start ? index - count : index + 1);
    }
  }
  return image;
}

class FilteredRecording final : public Recording {
 public:
  FilteredRecording(RecordingInfo info, RecordingPtr input, std::vector<Biquad> sections,
                    const std::vector<Range>& segment_boundaries, ThreadPool& thread_pool)
      : Recording(std::move(info)),
        input_(std::move(input)),
        sections_(std::move(sections)),
        ringing_length_(compute_ringing_length(sections_)),
        passes_dc_(std::ranges::all_of(sections_, &Biquad::compute_dc_gain)),
        groups_(n_channels(), kFilterLanes) {
    // At this length, the states use about as much memory as the active chunks.
    const Index length =
        std::max<Index>(compute_block_length(n_channels()), 2 * std::sqrt(n_samples()));
    capacity_ = std::max(kCachedValues, 2 * thread_pool.size() * length * n_channels());
    for (const FilterSegment& segment : find_segments(*input_, segment_boundaries, thread_pool)) {
      const auto [begin, end] = segment.samples;
      const std::size_t first = chunks_.size();
      for (Index start = begin; start < end; start += length) {
        chunks_.push_back({{{start, std::min(end, start + length)}, segment.is_missing}});
      }
      if (end - begin > length && !segment.is_missing) {
        precompute_states(std::span(chunks_).subspan(first), thread_pool);
      }
    }
    cache_.resize(chunks_.size());
  }

  void read(Index first, Rows<double> out) const override {
    const auto get_chunk_end = [](const FilterChunk& chunk) { return chunk.samples.end; };
    std::size_t index =
        std::ranges::upper_bound(chunks_, first, {}, get_chunk_end) - chunks_.begin();
    for (Index offset = 0; offset < out.n_columns; ++index) {
      const Range samples = chunks_[index].samples;
      const Index count = std::min(out.n_columns - offset, samples.end - first - offset);
      copy_rows(
          get_filtered_chunk(index)->rows().slice_columns(first + offset - samples.begin, count),
          out.slice_columns(offset, count));
      offset += count;
    }
  }

  [[nodiscard]] std::string describe_location(Index sample) const override {
    return input_->describe_location(sample);
  }

 private:
  using BlockPtr = std::shared_ptr<const ReadBlock>;

  [[nodiscard]] Rows<double> get_group_rows(const ReadBlock& block, Index group) const {
    return block.rows().rows(groups_[group].begin, groups_[group].size());
  }

  /// `head` must start at the start of the segment.
  [[nodiscard]] FilterState make_initial_state(Rows<double> head) const {
    FilterState state;
    for (Index lane = 0; lane < head.n_rows; ++lane) state.level[lane] = head.row(lane)[0];
    const Index count = std::min(ringing_length_, head.n_columns - 1);
    state.forwards = {sections_,
                      make_reflection_padding(head.slice_columns(1, count), state.level, true)};
    return state;
  }

  /// `tail` must end at the end of the segment.
  [[nodiscard]] std::vector<Lanes> make_end_padding(Rows<double> tail,
                                                    const FilterState& state) const {
    const Index count = std::min(ringing_length_, tail.n_columns - 1);
    return make_reflection_padding(tail.slice_columns(tail.n_columns - 1 - count, count),
                                   state.level, false);
  }

  void initialize_backward_pass(std::vector<Lanes> padding, FilterState& state) const {
    state.forwards.run(padding);
    std::ranges::reverse(padding);
    state.backwards = {sections_, std::move(padding)};
  }

  void filter_forward_backward(Rows<double> rows, FilterState& state,
                               bool is_entire_segment) const {
    std::vector<Lanes> padding =
        is_entire_segment ? make_end_padding(rows, state) : std::vector<Lanes>{};
    state.forwards.run(rows, {.input_offset = state.level});
    if (is_entire_segment) initialize_backward_pass(std::move(padding), state);
    state.backwards.run(rows,
                        {.backwards = true, .output_offset = passes_dc_ ? state.level : Lanes{}});
  }

  /// Calls `step(chunk, group, rows)` with the input of each chunk, in reverse order if
  /// `backwards`. Channel groups run in parallel, and chunks are read in parallel batches.
  template <class Step>
  void for_each_chunk(std::span<FilterChunk> chunks, bool backwards, ThreadPool& thread_pool,
                      const Step& step) const {
    const auto get_chunk = [&](Index position) -> FilterChunk& {
      return chunks[backwards ? std::ssize(chunks) - 1 - position : position];
    };
    std::vector<std::optional<ReadBlock>> blocks(thread_pool.size());
    for (Index offset = 0; offset < std::ssize(chunks); offset += std::ssize(blocks)) {
      const Index count = std::min(std::ssize(blocks), std::ssize(chunks) - offset);
      thread_pool.run_tasks(
          count, [&](Index k, int) { blocks[k].emplace(*input_, get_chunk(offset + k).samples); });
      thread_pool.run_tasks(groups_.size(), [&](Index group, int) {
        for (Index k = 0; k < count; ++k)
          step(get_chunk(offset + k), group, get_group_rows(*blocks[k], group));
      });
    }
  }

  /// Computes the filter states of `chunks`, which form one segment.
  void precompute_states(std::span<FilterChunk> chunks, ThreadPool& thread_pool) const {
    const Range segment{chunks.front().samples.begin, chunks.back().samples.end};
    const Index boundary_length = std::min(ringing_length_ + 1, segment.size());
    FilterChunk head{{{segment.begin, segment.begin + boundary_length}}};
    FilterChunk tail{{{segment.end - boundary_length, segment.end}}};
    for (FilterChunk& chunk : chunks) chunk.states.resize(groups_.size());

    std::vector<FilterState> states(groups_.size());
    for_each_chunk({&head, 1}, false, thread_pool,
                   [&](FilterChunk&, Index group, Rows<double> rows) {
                     states[group] = make_initial_state(rows);
                   });
    for_each_chunk(chunks, false, thread_pool,
                   [&](FilterChunk& chunk, Index group, Rows<double> rows) {
                     chunk.states[group] = states[group];
                     states[group].forwards.run(rows, {.input_offset = states[group].level});
                   });
    for_each_chunk({&tail, 1}, false, thread_pool,
                   [&](FilterChunk&, Index group, Rows<double> rows) {
                     initialize_backward_pass(make_end_padding(rows, states[group]), states[group]);
                   });
    for_each_chunk(chunks, true, thread_pool,
                   [&](FilterChunk& chunk, Index group, Rows<double> rows) {
                     chunk.states[group].backwards = states[group].backwards;
                     states[group].forwards = chunk.states[group].forwards;
                     filter_forward_backward(rows, states[group], false);
                   });
  }

  [[nodiscard]] BlockPtr get_filtered_chunk(std::size_t index) const {
    if (const std::lock_guard lock(mutex_); cache_[index]) return cache_[index];
    const FilterChunk& chunk = chunks_[index];
    auto block = std::make_shared<const ReadBlock>(*input_, chunk.samples);
    for (Index group = 0; group < groups_.size() && !chunk.is_missing; ++group) {
      const Rows<double> rows = get_group_rows(*block, group);
      FilterState state = chunk.states.empty() ? make_initial_state(rows) : chunk.states[group];
      filter_forward_backward(rows, state, chunk.states.empty());
    }
    cache_chunk(index, block);
    return block;
  }

  void cache_chunk(std::size_t index, BlockPtr block) const {
    const std::lock_guard lock(mutex_);
    if (std::exchange(cache_[index], std::move(block))) return;
    eviction_queue_.push_back(index);
    n_cached_ += chunks_[index].samples.size();
    for (; n_cached_ * n_channels() > capacity_; eviction_queue_.pop_front()) {
      n_cached_ -= chunks_[eviction_queue_.front()].samples.size();
      cache_[eviction_queue_.front()].reset();
    }
  }

  RecordingPtr input_;
  std::vector<Biquad> sections_;
  Index ringing_length_;
  bool passes_dc_;
  Chunks groups_;
  std::vector<FilterChunk> chunks_;

  Index capacity_ = 0;
  mutable std::mutex mutex_;
  mutable std::vector<BlockPtr> cache_;
  mutable std::deque<std::size_t> eviction_queue_;
  mutable Index n_cached_ = 0;
};

}  // namespace

RecordingPtr filter_recording(const RecordingPtr& recording, const Filters& filters,
                              const std::vector<Range>& segment_boundaries,
                              const Execution& execution) {
  if (filters.empty()) return recording;
  RecordingInfo info = recording->info();
  std::vector<Biquad> sections = design_filters(filters, info.sampling_rate);
  const double gain = compute_noise_gain(sections);
  for (Channel& channel : info.channels) channel.rounding_step *= gain;
  ThreadPool thread_pool(execution);
  return std::make_shared<FilteredRecording>(std::move(info), recording, std::move(sections),
                                             segment_boundaries, thread_pool);
}

}  // namespace unmix
