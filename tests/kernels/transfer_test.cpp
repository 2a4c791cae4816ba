#include "kernels/transfer.h"

#include <cstring>
#include <vector>

#include "kernels/harness.h"

namespace unmix {
namespace {

constexpr Index kFirstSample = 3;

int compute_test_value(Index sample, Index channel) {
  return static_cast<int>(sample * 7 - channel * 31);
}

/// The array ends with its last value, so that a sanitizer sees any read beyond it.
template <class From, class To>
void check_round_trip(const ArrayLayout& layout, Index misalignment) {
  const auto get_byte_offset = [&](Index sample, Index channel) {
    return misalignment + sample * layout.sample_stride + channel * layout.channel_stride;
  };
  std::vector<std::byte> bytes(get_byte_offset(layout.n_samples - 1, layout.n_channels - 1) +
                               sizeof(From));
  for (Index t = 0; t < layout.n_samples; ++t) {
    for (Index channel = 0; channel < layout.n_channels; ++channel) {
      const auto value = static_cast<From>(compute_test_value(t, channel));
      std::memcpy(&bytes[get_byte_offset(t, channel)], &value, sizeof value);
    }
  }
  const Index count = layout.n_samples - kFirstSample;
  std::vector<To> values(layout.n_channels * count);
  const Rows<To> tile{values.data(), layout.n_channels, count, count};
  kernels::read_array(&bytes[misalignment], layout, kFirstSample, tile);
  std::vector<To> samples(values.size());
  kernels::write_samples(tile, Rows<To>{samples.data(), count, tile.n_rows, tile.n_rows});

  Index n_mismatches = 0;
  for (Index t = 0; t < count; ++t) {
    for (Index channel = 0; channel < tile.n_rows; ++channel) {
      const auto expected = static_cast<To>(compute_test_value(kFirstSample + t, channel));
      n_mismatches +=
          tile.row(channel)[t] != expected || samples[t * tile.n_rows + channel] != expected;
    }
  }
  EXPECT_EQ(n_mismatches, 0);
}

template <class From, class To>
void check_every_layout(ValueType type) {
  for (const Index n_channels : {1, 2, 3, 5, 16, 21, 261}) {
    for (const Index n_samples : {4, 10, 53}) {
      SCOPED_TRACE(testing::Message() << n_samples << " x " << n_channels);
      const ArrayLayout interleaved = ArrayLayout::interleaved(type, n_samples, n_channels);
      ArrayLayout strided = interleaved;
      strided.sample_stride *= 2;
      strided.channel_stride *= 2;
      for (const ArrayLayout& layout :
           {interleaved, strided, ArrayLayout::planar(type, n_samples, n_channels)}) {
        check_round_trip<From, To>(layout, 0);
        check_round_trip<From, To>(layout, 1);
      }
    }
  }
}

TEST(Transfer, ReadsAndWritesEveryLayout) {
  for_each_target([] {
    check_every_layout<double, double>(ValueType::float64);
    check_every_layout<float, double>(ValueType::float32);
    check_every_layout<float, float>(ValueType::float32);
    check_every_layout<std::int16_t, double>(ValueType::int16);
  });
}

}  // namespace
}  // namespace unmix
