#include "io/stored_array.h"

#include <cmath>

#include "core/thread_pool.h"
#include "io/recording_file.h"
#include "io/text.h"
#include "kernels/transfer.h"
#include "recording/extents.h"
#include "recording/read_ahead.h"
#include "recording/read_block.h"

namespace unmix {
namespace {

template <class Float>
void store_float(char* bytes, double value) {
  const auto stored = static_cast<Float>(value);
  if (sizeof stored < sizeof value && std::isinf(stored) && std::isfinite(value)) {
    throw_input_error("{:g} is too large for a file of 32-bit floats; write .npy or .csv", value);
  }
  std::memcpy(bytes, &stored, sizeof stored);
}

template <int kWidth>
void store_rounded(char* bytes, double value) {
  store_integer(bytes, kWidth, std::lrint(value));
}

template <auto kStore>
void store_rows(Rows<double> rows, char* bytes, Index sample_stride, Index channel_stride) {
  for (Index sample = 0; sample < rows.n_columns; ++sample, bytes += sample_stride) {
    for (Index channel = 0; channel < rows.n_rows; ++channel) {
      kStore(bytes + channel * channel_stride, rows.row(channel)[sample]);
    }
  }
}

auto select_store_function(Encoding encoding) {
  if (encoding.is_float) {
    return encoding.width == 4 ? store_rows<store_float<float>> : store_rows<store_float<double>>;
  }
  if (encoding.width == 2) return store_rows<store_rounded<2>>;
  return encoding.width == 3 ? store_rows<store_rounded<3>> : store_rows<store_rounded<4>>;
}

bool is_planar(const ArrayLayout& layout) { return layout.channel_stride > layout.sample_stride; }

/// Reads each requested segment from the file on demand.
class LargeArray : public Recording {
 public:
  LargeArray(Bytes file, Index offset, const ArrayLayout& layout, RecordingInfo info,
             Decoder decoder)
      : Recording(std::move(info)),
        file_(std::move(file)),
        offset_(offset),
        layout_(layout),
        decoder_(std::move(decoder)) {}

  void read(Index first, Rows<double> out) const override {
    if (!is_planar(layout_)) return read_contiguous(first * out.n_rows, out);
    for (Index row = 0; row < out.n_rows; ++row) {
      read_contiguous(row * n_samples() + first, out.rows(row, 1));
    }
  }

 private:
  /// Reads contiguous values from value index `start`: all channels of an interleaved array, or one
  /// channel of a planar array.
  void read_contiguous(Index start, Rows<double> out) const {
    const Index value_size = decoder_.decode
                                 ? decoder_.value_size
                                 : std::min(layout_.sample_stride, layout_.channel_stride);
    if (out.n_rows == 1 && layout_.type == ValueType::float64 && !decoder_.decode) {
      return file_.large_file->read(offset_ + start * value_size, out.n_columns * value_size,
                                    reinterpret_cast<char*>(out.data));
    }
    thread_local std::string buffer;
    const Chunks blocks(out.n_columns, compute_block_length(out.n_rows));
    for (Index index = 0; index < blocks.size(); ++index) {
      const Range samples = blocks[index];
      Bytes values{file_.read_range(offset_ + (start + samples.begin * out.n_rows) * value_size,
                                    samples.size() * out.n_rows * value_size, buffer)};
      if (decoder_.decode) values = decoder_.decode(values.view);
      kernels::read_array(values.view.data(),
                          ArrayLayout::interleaved(layout_.type, samples.size(), out.n_rows), 0,
                          out.slice_columns(samples.begin, samples.size()));
    }
  }

  Bytes file_;
  Index offset_;
  ArrayLayout layout_;
  Decoder decoder_;
};

}  // namespace

RecordingPtr make_stored_recording(const Bytes& file, Index offset, const ArrayLayout& layout,
                                   RecordingInfo info, const Decoder& decoder) {
  if (file.large_file) {
    info.channels.resize(layout.n_channels);
    info.n_samples = layout.n_samples;
    const auto array = std::make_shared<LargeArray>(file, offset, layout, std::move(info), decoder);
    return is_planar(layout) ? add_read_ahead(array) : array;
  }
  Bytes values{file.view.substr(offset), file.owner};
  if (decoder.decode) values = decoder.decode(values.view);
  return array_recording(values.view.data(), layout, std::move(info), values.owner);
}

void check_data_size(Index n_bytes, Index n_samples, Index n_channels, Index value_size) {
  check_channel_count(n_channels);
  const Index n_stored_samples = n_bytes / (n_channels * value_size);
  if (n_samples < 0 || n_samples > n_stored_samples) {
    throw_input_error("truncated file: the header declares {} of {}, the file contains {}",
                      format_count(n_samples, "sample"), format_count(n_channels, "channel"),
                      n_stored_samples);
  }
}

Bytes swap_byte_order(std::string_view bytes, Index value_size) {
  std::string copy(bytes);
  for (Index offset = 0; offset + value_size <= std::ssize(copy); offset += value_size) {
    std::reverse(copy.begin() + offset, copy.begin() + offset + value_size);
  }
  return Bytes::from_string(std::move(copy));
}

bool fits_integers(const Recording& recording, int width, const Execution& execution) {
  const double limit = Index{1} << (8 * width - 1);
  return std::ranges::all_of(find_extents(recording, execution), [&](const Extent& extent) {
    return extent.first_missing == recording.n_samples() && std::rint(extent.low) >= -limit &&
           std::rint(extent.high) < limit;
  });
}

void encode_channels(const Recording& recording, Encoding encoding, const Execution& execution,
                     const ChunkCallback& on_chunk) {
  const auto store_block = select_store_function(encoding);
  const Chunks blocks(recording);
  ThreadPool(execution).run_tasks(blocks.size(), [&](Index index, int) {
    const Index row_size = blocks[index].size() * encoding.width;
    std::string bytes(recording.n_channels() * row_size, '\0');
    store_block(ReadBlock(recording, blocks[index]).rows(), bytes.data(), encoding.width, row_size);
    for (Index row = 0; row < recording.n_channels(); ++row) {
      on_chunk(row, blocks[index].begin * encoding.width,
               std::string_view(bytes).substr(row * row_size, row_size));
    }
  });
}

void write_values(OutputFile& file, const Recording& recording, Encoding encoding,
                  const Execution& execution) {
  const Index sample_size = recording.n_channels() * encoding.width;
  file.reserve(recording.n_samples() * sample_size);
  if (encoding.planar) {
    const Index channel_size = recording.n_samples() * encoding.width;
    return encode_channels(recording, encoding, execution,
                           [&](Index channel, Index offset, std::string_view bytes) {
                             file.write_at(channel * channel_size + offset, bytes);
                           });
  }
  const auto store_block = select_store_function(encoding);
  const Chunks blocks(recording);
  write_blocks(file, blocks.size(), execution, [&](Index index, std::string& bytes) {
    bytes.resize(blocks[index].size() * sample_size);
    store_block(ReadBlock(recording, blocks[index]).rows(), bytes.data(), sample_size,
                encoding.width);
  });
}

}  // namespace unmix
