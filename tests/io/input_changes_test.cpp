// Inputs that another process changes after they were opened.
#include <chrono>

#include "io/file_fixture.h"

namespace unmix {
namespace {

class ChangedInput : public FileTest {
 protected:
  /// Large enough to stay on disk in every format.
  [[nodiscard]] Path write_input(const std::string& name) const {
    write_recording(
        make_test_recording(Values(2, std::vector(50'000, 0.25)), {.sampling_rate = 100}),
        directory / name);
    return directory / name;
  }

  static void expect_read_error(const Recording& recording, const std::string& message) {
    EXPECT_THAT([&] { read_all_values(recording); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(message)));
  }

  const Path directory = temp_directory;
};

TEST_F(ChangedInput, TruncationIsAnErrorForFilesOnDisk) {
  for (const std::string name : {"x.npy", "x.edf", "x.bdf", "x.wav", "x.vhdr"}) {
    const Path path = write_input(name);
    const RecordingPtr recording = read_recording(path);
    const Path data_path = name == "x.vhdr" ? directory / "x.eeg" : path;
    resize_file(data_path, file_size(data_path) - 1);
    expect_read_error(*recording, data_path.string() + " was truncated");
  }
}

TEST_F(ChangedInput, TruncationDoesNotAffectATableInMemory) {
  const Path path = write_input("x.csv");
  const Dataset dataset({path});
  const std::string content = read_file_bytes("x.csv");
  resize_file(path, 0);
  Outputs outputs;
  dataset.write_modified_copy({0, 1}, dataset.get_recording({0, 1}), directory / "copy.csv",
                              outputs);
  outputs.commit();
  EXPECT_EQ(read_file_bytes("copy.csv"), content);
}

TEST_F(ChangedInput, RewritingIsAnError) {
  const Path path = write_input("x.npy");
  last_write_time(path, last_write_time(path) - std::chrono::hours(1));
  const RecordingPtr recording = read_recording(path);
  save_file("x.npy", std::string(file_size(path), '\0'));
  expect_read_error(*recording, "x.npy was modified");
}

TEST_F(ChangedInput, AppendingIsAllowed) {
  const Path path = write_input("x.npy");
  const RecordingPtr recording = read_recording(path);
  std::ofstream(path, std::ios::app) << "more";
  EXPECT_EQ(read_all_values(*recording), Values(2, std::vector(50'000, 0.25)));
}

}  // namespace
}  // namespace unmix
