// Decodes the stored integers of one EDF or BDF signal to physical values.
#pragma once

#include <cmath>
#include <cstring>
#include <mutex>
#include <span>

#include "io/formats/edf_header.h"
#include "io/text.h"
#include "signal/fft.h"

namespace unmix::edf {

template <int kWidth>
void decode_values(const char* __restrict bytes, Index count, double gain, double offset,
                   double* __restrict out) {
  for (Index index = 0; index < count; ++index, bytes += kWidth) {
    std::int16_t high_bytes = 0;
    std::memcpy(&high_bytes, bytes + kWidth - 2, 2);
    const int stored =
        kWidth == 2 ? high_bytes : high_bytes * 256 + static_cast<unsigned char>(*bytes);
    out[index] = stored * gain + offset;
  }
}

/// Consecutive records, starting at byte offset `start` of the file. `bytes` may be empty.
struct LoadedRecords {
  std::string_view bytes{};
  Index start = 0;
};

/// Reads one signal of a file, at its native sampling rate or upsampled.
class SignalReader {
 public:
  SignalReader(Bytes file, const Header& header, const Signal& signal, bool is_trigger,
               Index n_samples)
      : file_(std::move(file)),
        start_(header.size() + signal.start),
        record_size_(header.record_size),
        width_(header.width),
        length_(signal.length),
        n_stored_(signal.length * header.n_records),
        n_samples_(n_samples),
        is_trigger_(is_trigger),
        is_status_(is_trigger && width_ == 3 &&
                   is_one_of(to_lower_case(signal.label), "status trigger")),
        scale_(is_status_ ? Scale{} : signal.scale) {}

  void read(Index first_sample, Index count, double* out, LoadedRecords loaded) const {
    if (n_stored_ == n_samples_) return read_stored(first_sample, count, out, loaded);
    std::call_once(once_, [this] { resampled_ = resample_signal(); });
    std::copy_n(resampled_.begin() + first_sample, count, out);
  }

 private:
  void read_stored(Index first_sample, Index count, double* out, LoadedRecords loaded = {}) const {
    const auto decode_function = width_ == 2 ? decode_values<2> : decode_values<3>;
    const double gain = scale_.get_gain();
    const double offset = scale_.get_offset();
    std::string buffer;
    Index record_offset = start_ + first_sample / length_ * record_size_;
    for (Index decoded_count = 0, index_in_record = first_sample % length_; decoded_count < count;
         index_in_record = 0) {
      const Index chunk_length = std::min(count - decoded_count, length_ - index_in_record);
      const Index byte_offset = record_offset + index_in_record * width_;
      const std::string_view bytes =
          loaded.bytes.empty() ? file_.read_range(byte_offset, chunk_length * width_, buffer)
                               : loaded.bytes.substr(byte_offset - loaded.start);
      decode_function(bytes.data(), chunk_length, gain, offset, out + decoded_count);
      decoded_count += chunk_length;
      record_offset += record_size_;
    }
    // BioSemi stores the amplifier status above the 16 trigger bits.
    if (is_status_) {
      for (double& code : std::span(out, count)) code = static_cast<int>(code) & 0xFFFF;
    } else if (is_trigger_ && width_ == 3 && std::abs(gain) < 0.25) {
      // A writer that scales the codes to the full integer range introduces an error of up to one
      // step.
      for (double& code : std::span(out, count)) {
        if (std::abs(code - std::rint(code)) <= std::abs(gain)) code = std::rint(code) + 0.0;
      }
    }
  }

  [[nodiscard]] std::vector<double> resample_signal() const {
    std::vector<double> stored(n_stored_);
    read_stored(0, n_stored_, stored.data());
    if (!is_trigger_) return resample_by_fft(stored, n_samples_);
    std::vector<double> resampled(n_samples_);
    for (Index index = 0; index < n_samples_; ++index)
      resampled[index] = stored[index * n_stored_ / n_samples_];
    return resampled;
  }

  Bytes file_;
  Index start_;
  Index record_size_;
  int width_;
  Index length_;
  Index n_stored_;
  Index n_samples_;
  bool is_trigger_;
  /// True for a BDF channel whose stored integers are trigger codes, regardless of the header's
  /// ranges.
  bool is_status_;
  Scale scale_;
  mutable std::once_flag once_;
  mutable std::vector<double> resampled_;
};

}  // namespace unmix::edf
