// The arguments of every command that reads recordings.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "arguments.h"
#include "console.h"
#include "unmix/dataset.h"
#include "unmix/fit.h"

namespace unmix::cli {

struct InputOptions {
  std::vector<std::filesystem::path> paths;
  ReadOptions read_options;
  ChannelSelection channel_selection;
  /// The read options given on the command line, for building another command on the same files.
  std::vector<std::string> recorded_tokens;

  /// Declares INPUT... and the read options.
  void declare_arguments(Arguments& arguments,
                         const std::string& help = "The recordings; - is standard input");

  /// Declares --channels and --exclude.
  void declare_channel_selection(Arguments& arguments);

  /// Opens `paths` and prints the dataset's warnings and notes; `channel_selection` is not applied.
  /// If `fit_result` is not null, unset read options default to those of its input.
  [[nodiscard]] Dataset open_dataset(Console& console, const Result* fit_result = nullptr) const;
};

}  // namespace unmix::cli
