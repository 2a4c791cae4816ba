#include <cmath>

#include "io/file_fixture.h"
#include "io/stored_array.h"

namespace unmix {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;

class BinaryFormats : public FileTest {
 protected:
  Path write_test_file(const std::string& name, std::vector<Index> breaks = {}) const {
    write_recording(make_test_recording(values, {.channels = {{"Fz"}, {"Cz"}},
                                                 .sampling_rate = 4,
                                                 .breaks = std::move(breaks)}),
                    temp_directory / name);
    return temp_directory / name;
  }

  /// Overwrites `old_text` with `new_text` in the file `name`, and returns its path.
  Path patch_file(const std::string& name, std::string_view old_text,
                  std::string_view new_text) const {
    std::string bytes = read_file_bytes(name);
    return save_file(name, bytes.replace(bytes.find(old_text), old_text.size(), new_text));
  }

  /// Returns a 16-bit PCM file with a "note" chunk after the data chunk.
  static std::string make_wave_bytes() {
    using std::string_literals::operator""s;
    return "RIFF\x38\0\0\0WAVEfmt \x10\0\0\0\1\0\2\0\x40\x1F\0\0\0\x7D\0\0\4\0\x10\0"
           "data\x08\0\0\0\0\x40\0\xC0\0\x20\0\0note\4\0\0\0mine"s;
  }

  const Values values = {{0.5, -0.25, 0.75, 0, -1, 0.125, 0.5, 0.25},
                         {0.25, 0.5, -0.5, 0.75, 0, -0.75, 0.125, 0.5}};
};

TEST_F(BinaryFormats, RoundTripValues) {
  for (const auto& [name, tolerance] : {std::pair{"x.npy", 0.0},
                                        {"x.vhdr", 0.0},
                                        {"x.wav", 0.0},
                                        {"x.edf", 2e-5},
                                        {"x.bdf", 1e-7}}) {
    const Values actual = read_all_values(*read_recording(write_test_file(name)));
    EXPECT_THAT(actual[0], Pointwise(DoubleNear(tolerance), values[0])) << name;
    EXPECT_THAT(actual[1], Pointwise(DoubleNear(tolerance), values[1])) << name;
  }
}

TEST_F(BinaryFormats, ReportTruncationAtAnyOffset) {
  write_test_file("x.npy"), write_test_file("x.edf"), write_test_file("x.bdf"),
      write_test_file("x.vhdr");
  save_file("x.wav", make_wave_bytes().substr(0, 52));
  for (const std::string name : {"x.npy", "x.edf", "x.bdf", "x.eeg", "x.wav"}) {
    const std::string complete_bytes = read_file_bytes(name);
    for (std::size_t size = complete_bytes.size() - 1; size > 12; size -= 3 + size / 10) {
      const Path path = save_file(name, complete_bytes.substr(0, size));
      const Path header = name == "x.eeg" ? temp_directory / "x.vhdr" : path;
      std::string message = get_read_error(header);
      if (message == "no error") message = Dataset({header}).get_warnings().at(0);
      EXPECT_THAT(message, testing::ContainsRegex("truncated")) << name << " at " << size;
    }
  }
}

TEST_F(BinaryFormats, DetectOversizedHeaderCounts) {
  write_test_file("x.npy"), write_test_file("x.edf"), write_test_file("x.vhdr");
  EXPECT_THAT(get_read_error(patch_file("x.npy", "(8, 2), }                  ",
                                        "(9000000000000000000, 2), }")),
              HasSubstr("declares 9000000000000000000 samples"));
  EXPECT_THAT(Dataset({patch_file("x.edf", "2       1.0", "999999991.0")}).get_warnings(),
              ElementsAre(HasSubstr("declares 99999999 data records")));
  EXPECT_THAT(get_read_error(patch_file("x.vhdr", "Channels=2", "Channels=1000000")),
              HasSubstr("no Ch3"));
  EXPECT_THAT(get_read_error(patch_file("x.vhdr", "=1000000", "=9000000")),
              HasSubstr("the limit is"));
}

TEST_F(BinaryFormats, ReadBreaksFromGapsAndMarkers) {
  EXPECT_THAT(read_recording(write_test_file("x.vhdr", {3}))->info().breaks, ElementsAre(3));
  write_test_file("x.edf");
  EXPECT_THAT(read_recording(patch_file("x.edf", "EDF+C", "EDF+D"))->info().breaks, ElementsAre());
  EXPECT_THAT(read_recording(patch_file("x.edf", "+1.000", "+7.000"))->info().breaks,
              ElementsAre(4));
}

TEST_F(BinaryFormats, EdfRewriteWidensRangeToAvoidClipping) {
  const Path path = write_test_file("x.edf");
  const Values original = read_all_values(*read_recording(path));
  EXPECT_THAT(write_changed_copy(path, {0, 1}, original, "same.edf"), ElementsAre());
  EXPECT_EQ(read_file_bytes("same.edf"), read_file_bytes("x.edf"));

  const std::vector<double> large_values = {0, 300, -70, 1, 2, 3, 4, 5};
  EXPECT_THAT(write_changed_copy(path, {1}, {large_values}, "y.edf"),
              ElementsAre(HasSubstr("'Cz'")));
  const Values actual = read_all_values(*read_recording(temp_directory / "y.edf"));
  EXPECT_EQ(actual[0], original[0]);
  EXPECT_THAT(actual[1], Pointwise(DoubleNear(0.003), large_values));
  EXPECT_THROW(write_changed_copy(path, {0}, {std::vector<double>(8, NAN)}, "z.edf"), InputError);
}

TEST_F(BinaryFormats, BrainVisionRewriteUsesFloatsToAvoidClipping) {
  write_test_file("x.vhdr");
  save_file("x.eeg", std::string(32, '\1'));
  const Path path = patch_file("x.vhdr", "IEEE_FLOAT_32", "INT_16");
  EXPECT_THAT(write_changed_copy(path, {0}, {std::vector(8, 32767.0)}, "y.vhdr"), ElementsAre());
  EXPECT_EQ(read_file_bytes("y.eeg").size(), 32);
  EXPECT_THAT(write_changed_copy(path, {0}, {std::vector(8, 32768.0)}, "y.vhdr"),
              ElementsAre(HasSubstr("floats")));
  EXPECT_EQ(read_all_values(*read_recording(temp_directory / "y.vhdr")),
            (Values{std::vector(8, 32768.0), std::vector(8, 257.0)}));
}

TEST_F(BinaryFormats, WaveRewritePreservesOtherChunks) {
  const Path path = save_file("x.wav", make_wave_bytes());
  EXPECT_EQ(read_all_values(*read_recording(path)), (Values{{0.5, 0.25}, {-0.5, 0}}));
  write_changed_copy(path, {0}, {{0.5, -1}}, "y.wav");
  std::string expected = make_wave_bytes();
  store_integer(&expected[48], 2, -32768);
  EXPECT_EQ(read_file_bytes("y.wav"), expected);
}

}  // namespace
}  // namespace unmix
