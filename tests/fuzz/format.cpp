// Opens arbitrary bytes as a file of one format, reads it, and writes a copy with one channel
// changed. The first byte selects the options, and "--" lines separate a file from its companion
// files.
#include <cstdint>

#include "io/recording_file.h"
#include "recording/extents.h"
#include "recording/wrappers.h"

namespace unmix {
namespace {

std::vector<Bytes> split_into_files(std::string_view input) {
  constexpr std::string_view kFileSeparator = "\n--\n";
  std::vector<Bytes> files;
  for (std::size_t end = 0; (end = input.find(kFileSeparator)) != std::string_view::npos;) {
    files.push_back(Bytes::from_string(std::string(input.substr(0, end))));
    input.remove_prefix(end + kFileSeparator.size());
  }
  files.push_back({input});
  return files;
}

ReadOptions decode_options(std::uint8_t bits) {
  ReadOptions options{.transpose = (bits & 1) != 0, .execution = {.n_threads = 1}};
  if ((bits & 2) != 0) options.header = (bits & 4) != 0;
  if ((bits & 8) != 0) options.skip_lines = 1;
  if ((bits & 16) != 0) options.decimal_mark = ',';
  return options;
}

void read_and_rewrite_file(std::uint8_t option_bits, std::string_view input) {
  static const Format format = FUZZED_FORMAT();
  const std::vector<Bytes> files = split_into_files(input);
  std::size_t n_loaded = 0;
  const FileSource source{"fuzzed", files.front(), decode_options(option_bits),
                          [&](const auto&) { return files[++n_loaded % files.size()]; }};
  const auto file = format.open(source);
  file->format = &format;
  std::ignore = file->get_events();
  const auto all_channels = file->get_recording(make_indices(std::ssize(file->info.channels)));
  find_extents(*all_channels, source.options.execution);

  Outputs uncommitted_outputs;
  std::vector<std::string> notes;
  const auto path = (std::filesystem::temp_directory_path() / "copy") += format.extensions.front();
  file->rewrite({{0}, apply_channel_gains(file->get_recording({0}), {-1.5})},
                {path, uncommitted_outputs, source.options.execution, notes});
}

}  // namespace
}  // namespace unmix

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size < 2) return -1;
  try {
    unmix::read_and_rewrite_file(data[0], {reinterpret_cast<const char*>(data) + 1, size - 1});
  } catch (const unmix::Error&) {
    // Rejecting the input is valid; any other exception is a bug.
  }
  return 0;
}
