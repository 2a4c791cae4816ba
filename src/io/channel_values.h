// Classifies channels by their values, independently of the file format.
#pragma once

#include <span>

#include "io/recording_file.h"

namespace unmix {

/// A strided view of one channel. NaN marks a missing value.
struct Series {
  const double* first;
  Index size;
  Index stride;

  double operator[](Index index) const { return first[index * stride]; }
};

bool is_integer_valued(Series series);
bool is_non_decreasing(Series series);

/// Whether the values are non-integer and both increase and decrease, unlike a counter, code or
/// flag.
bool is_signal_like(Series series);

/// Whether the values are integers that increase by a constant step, except at wraparounds and lost
/// packets.
bool is_counter(Series series);

/// Whether the values are Unix timestamps in s, ms, µs or ns.
bool is_epoch_clock(Series series);

/// The ticks per second of an `is_epoch_clock` value, or 0 for any other number.
double find_epoch_unit(double value);

/// Corrects the type of each channel whose values contradict it, and records non-signal channels in
/// `exclusion_reasons`. `series` has one entry per channel; empty entries are not classified.
/// `first_index` is the position of each series in its channel.
void classify_channels(std::span<const Series> series, std::vector<Channel>& channels,
                       std::map<Index, std::string>& exclusion_reasons, Index first_index = 0);

/// Calls `classify_channels` on a block of samples from the middle of `file`.
void classify_by_values(RecordingFile& file);

}  // namespace unmix
