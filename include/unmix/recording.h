// The input data. Arrays and files are recordings; channel selection, filters and models each wrap
// one recording in another, so evaluation is lazy.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "unmix/export.h"
#include "unmix/types.h"

namespace UNMIX_EXPORT unmix {

enum class ChannelType : std::uint8_t {
  unknown,
  eeg,
  eog,
  ecg,
  emg,
  meg,
  audio,
  other,  ///< A sensor of another kind, such as respiration or temperature.
  trigger,
  time,   ///< A table's column of times or row numbers.
  label,  ///< A table's column of names or classes. Text reads as NaN.
};

struct Channel {
  /// Empty if the data has no names.
  std::string name{};
  ChannelType type = ChannelType::unknown;
  std::string unit{};
  /// The quantisation step of the stored values, if a header states it; otherwise 0.
  double rounding_step = 0;
  /// A direction from the centre of the head: x to the right ear, y to the nose, z up.
  std::optional<std::array<double, 3>> position{};
  /// After channel selection: the index among all channels, which identifies an unnamed channel in
  /// messages.
  std::optional<Index> original_index{};
};

struct RecordingInfo {
  /// The name of the data in messages, such as a file name. May be empty.
  std::string source_name{};
  std::vector<Channel> channels{};
  Index n_samples = 0;
  /// In Hz, or 0 if unknown.
  double sampling_rate = 0;
  /// The indices, ascending, of the samples that are not contiguous in time with their predecessor.
  std::vector<Index> breaks{};
};

class Recording {
 public:
  explicit Recording(RecordingInfo info) : info_(std::move(info)) {}
  virtual ~Recording() = default;

  [[nodiscard]] const RecordingInfo& info() const { return info_; }
  [[nodiscard]] Index n_channels() const { return std::ssize(info_.channels); }
  [[nodiscard]] Index n_samples() const { return info_.n_samples; }

  /// Fills `out`, one channel per row, with the `out.n_columns` samples that start at `first`.
  /// Several threads may read concurrently, in any order.
  virtual void read(Index first, Rows<double> out) const = 0;

  /// As `read`, in float32. By default it rounds the result of `read`.
  virtual void read_floats(Index first, Rows<float> out) const;

  /// Whether the values are stored as float32. A model is then applied to them in float32 too, if
  /// its result is read by `read_floats`.
  [[nodiscard]] virtual bool is_float32() const { return false; }

  /// The approximate cost of reading one sample, in multiply-adds. Small jobs start no threads.
  [[nodiscard]] virtual Index get_cost_per_sample() const { return 300 * n_channels(); }

  /// The location of `sample` for messages: "row 7" by default, 0-based.
  [[nodiscard]] virtual std::string describe_location(Index sample) const;

  /// The label of `channel` for messages: "channel 'Fz'", or "channel 3" if it has no name.
  [[nodiscard]] std::string describe_channel(Index channel) const;

 private:
  RecordingInfo info_;
};

using RecordingPtr = std::shared_ptr<const Recording>;

enum class ValueType : std::uint8_t {
  float64,
  float32,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64
};

/// The shape of a samples x channels array in native byte order. Strides are in bytes, of any sign.
struct ArrayLayout {
  ValueType type = ValueType::float64;
  Index n_samples = 0;
  Index n_channels = 0;
  Index sample_stride = 0;
  Index channel_stride = 0;

  /// The layout in which each sample's channels are adjacent: NumPy's C order.
  static ArrayLayout interleaved(ValueType type, Index n_samples, Index n_channels);
  /// The layout in which each channel's samples are adjacent: NumPy's Fortran order.
  static ArrayLayout planar(ValueType type, Index n_samples, Index n_channels);
};

/// An array in memory, borrowed and never copied or changed. `owner`, if given, is kept alive.
/// `info.n_samples` is taken from the layout, and `info.channels` may be left empty.
RecordingPtr array_recording(const void* data, const ArrayLayout& layout, RecordingInfo info = {},
                             std::shared_ptr<const void> owner = {});

/// Reads all of `recording` into a float64 or float32 array of the same shape.
void copy_to_array(const Recording& recording, void* data, const ArrayLayout& layout,
                   const Execution& execution = {});

/// Zero-phase filters, with frequencies in Hz. 0 disables a filter.
struct Filters {
  double highpass = 0;
  double lowpass = 0;
  std::vector<double> notches{};

  [[nodiscard]] bool empty() const { return highpass == 0 && lowpass == 0 && notches.empty(); }
};

}  // namespace unmix
