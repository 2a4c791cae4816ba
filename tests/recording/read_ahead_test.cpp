#include "recording/read_ahead.h"

#include "io/file_fixture.h"

namespace unmix {
namespace {

TEST(ReadAhead, BatchesSequentialReadsButNotRandomReads) {
  constexpr Index kLength = 50'050;
  Index n_reads = 0;
  Index n_samples_read = 0;
  const auto read_ramp = [&](Index first, Rows<double> out) {
    ++n_reads;
    n_samples_read += out.n_columns;
    EXPECT_LE(first + out.n_columns, kLength);
    for (Index index = 0; index < out.n_columns; ++index) {
      out.row(0)[index] = first + index;
      out.row(1)[index] = -(first + index);
    }
  };
  const RecordingPtr buffered = add_read_ahead(
      make_recording({.channels = std::vector<Channel>(2), .n_samples = kLength}, read_ramp));
  const auto check_range = [&](Range samples) {
    const ReadBlock block(*buffered, samples);
    EXPECT_EQ(block.at(0, 0), samples.begin);
    EXPECT_EQ(block.at(1, samples.size() - 1), 1 - samples.end);
  };

  const Chunks blocks(kLength, 100);
  for (Index index = 0; index < blocks.size(); ++index) check_range(blocks[index]);
  EXPECT_LT(n_reads, 20);

  n_samples_read = 0;
  for (const Index first : {30'000, 10'000, 40'000}) check_range({first, first + 10});
  EXPECT_EQ(n_samples_read, 30);
}

}  // namespace
}  // namespace unmix
