// Arrays in memory, as the source and as the destination of a recording.

#include <algorithm>
#include <cstring>
#include <format>

#include "kernels/transfer.h"
#include "kernels/value_types.h"
#include "recording/tiles.h"
#include "unmix/recording.h"

namespace unmix {
namespace {

Index get_value_size(ValueType type) {
  return visit_value_type(type, [](auto value) { return Index{sizeof value}; });
}

class ArrayRecording : public Recording {
 public:
  ArrayRecording(const void* data, const ArrayLayout& layout, RecordingInfo info,
                 std::shared_ptr<const void> owner)
      : Recording(std::move(info)), data_(data), layout_(layout), owner_(std::move(owner)) {}

  void read(Index first, Rows<double> out) const override {
    kernels::read_array(data_, layout_, first, out);
  }

  void read_floats(Index first, Rows<float> out) const override {
    if (!is_float32()) return Recording::read_floats(first, out);
    kernels::read_array(data_, layout_, first, out);
  }

  [[nodiscard]] bool is_float32() const override { return layout_.type == ValueType::float32; }
  [[nodiscard]] Index get_cost_per_sample() const override { return kCopyCost * n_channels(); }

 private:
  const void* data_;
  ArrayLayout layout_;
  std::shared_ptr<const void> owner_;
};

/// Writes a tile to an array of any strides and alignment, whose first sample is at `start`.
template <class T>
void scatter_tile(Rows<const T> tile, std::byte* start, const ArrayLayout& layout) {
  for (Index t = 0; t < tile.n_columns; ++t) {
    for (Index channel = 0; channel < tile.n_rows; ++channel) {
      std::memcpy(start + t * layout.sample_stride + channel * layout.channel_stride,
                  tile.row(channel) + t, sizeof(T));
    }
  }
}

/// Fills a range of the samples of an array of T.
template <class T>
void copy_range(const Recording& recording, Range range, void* data, const ArrayLayout& layout) {
  constexpr Index kSize = sizeof(T);
  const Index n_channels = layout.n_channels;
  const bool is_aligned = is_aligned_array_of<T>(data, layout);
  if (is_aligned && layout.sample_stride == kSize) {
    const Rows<T> all{static_cast<T*>(data), n_channels, layout.n_samples,
                      layout.channel_stride / kSize};
    return read_recording_tile(recording, range.begin,
                               all.slice_columns(range.begin, range.size()));
  }
  for_each_tile<T>(n_channels, range.size(), [&](Index offset, Rows<T> tile) {
    read_recording_tile(recording, range.begin + offset, tile);
    std::byte* start =
        static_cast<std::byte*>(data) + (range.begin + offset) * layout.sample_stride;
    if (!is_aligned || layout.channel_stride != kSize) return scatter_tile<T>(tile, start, layout);
    kernels::write_samples(tile, Rows<T>{reinterpret_cast<T*>(start), tile.n_columns, n_channels,
                                         layout.sample_stride / kSize});
  });
}

}  // namespace

ArrayLayout ArrayLayout::interleaved(ValueType type, Index n_samples, Index n_channels) {
  return {type, n_samples, n_channels, n_channels * get_value_size(type), get_value_size(type)};
}

ArrayLayout ArrayLayout::planar(ValueType type, Index n_samples, Index n_channels) {
  return {type, n_samples, n_channels, get_value_size(type), n_samples * get_value_size(type)};
}

RecordingPtr array_recording(const void* data, const ArrayLayout& layout, RecordingInfo info,
                             std::shared_ptr<const void> owner) {
  if (info.channels.empty()) info.channels.resize(layout.n_channels);
  if (std::ssize(info.channels) != layout.n_channels) {
    throw InputError(std::format("the array has {} channels, but {} are described",
                                 layout.n_channels, info.channels.size()));
  }
  info.n_samples = layout.n_samples;
  return std::make_shared<ArrayRecording>(data, layout, std::move(info), std::move(owner));
}

void copy_to_array(const Recording& recording, void* data, const ArrayLayout& layout,
                   const Execution& execution) {
  const Index n_channels = recording.n_channels();
  if (layout.n_samples != recording.n_samples() || layout.n_channels != n_channels) {
    throw OptionError(std::format("the array is {} x {}, but the recording is {} x {}",
                                  layout.n_samples, layout.n_channels, recording.n_samples(),
                                  n_channels));
  }
  if (layout.type != ValueType::float64 && layout.type != ValueType::float32) {
    throw OptionError("a recording can be copied only to a float64 or float32 array");
  }
  const auto copy = layout.type == ValueType::float64 ? copy_range<double> : copy_range<float>;
  ThreadPool thread_pool(execution);
  parallel_for_samples(recording, thread_pool,
                       [&](Range range) { copy(recording, range, data, layout); });
}

}  // namespace unmix
