// A fixture with a temporary directory per test, and helpers to read and write files.
#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "recording/read_block.h"
#include "recording/wrappers.h"
#include "unmix/io.h"

namespace unmix {

/// One row per channel.
using Values = std::vector<std::vector<double>>;

inline Values read_all_values(const Recording& recording) {
  const ReadBlock block(recording, {0, recording.n_samples()});
  Values values;
  for (Index channel = 0; channel < recording.n_channels(); ++channel) {
    values.emplace_back(block.rows().row(channel),
                        block.rows().row(channel) + recording.n_samples());
  }
  return values;
}

inline RecordingPtr make_test_recording(const Values& values, RecordingInfo info = {}) {
  info.channels.resize(values.size());
  info.n_samples = std::ssize(values.front());
  return make_recording(std::move(info), [values](Index first_sample, Rows<double> out) {
    for (Index row = 0; row < out.n_rows; ++row) {
      std::copy_n(values[row].begin() + first_sample, out.n_columns, out.row(row));
    }
  });
}

class FileTest : public testing::Test {
 protected:
  using Path = std::filesystem::path;

  void SetUp() override { create_directories(temp_directory); }
  void TearDown() override { remove_all(temp_directory); }

  Path save_file(const std::string& name, std::string_view bytes) const {
    std::ofstream(temp_directory / name, std::ios::binary) << bytes;
    return temp_directory / name;
  }

  [[nodiscard]] std::string read_file_bytes(const std::string& name) const {
    return (std::ostringstream() << std::ifstream(temp_directory / name, std::ios::binary).rdbuf())
        .str();
  }

  /// Returns the message of the `InputError` that reading `path` throws, or "no error".
  [[nodiscard]] static std::string get_read_error(const Path& path,
                                                  const ReadOptions& options = {}) {
    try {
      read_recording(path, options);
    } catch (const InputError& error) {
      return error.what();
    }
    return "no error";
  }

  /// Writes a copy with new values in some channels, and returns the notes.
  std::vector<std::string> write_changed_copy(const Path& path, const std::vector<Index>& channels,
                                              const Values& values, const std::string& name) const {
    Outputs outputs;
    auto notes = Dataset({path}).write_modified_copy(channels, make_test_recording(values),
                                                     temp_directory / name, outputs);
    outputs.commit();
    return notes;
  }

  const Path temp_directory = Path(testing::TempDir()) / ("unmix-test-" + std::to_string(getpid()));
};

}  // namespace unmix
