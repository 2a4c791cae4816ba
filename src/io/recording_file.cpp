#include "io/recording_file.h"

#include <format>
#include "core/thread_pool.h"
#include "io/text.h"
#include "recording/wrappers.h"
#include "unmix/signals.h"

namespace unmix {

void check_channel_count(Index n_channels) {
  if (n_channels < 1) throw_input_error("the file has no channels");
  if (n_channels > kMaxChannelCount) {
    throw_input_error(
        "the file has {} channels, and the limit is {}. If each row is a channel, use --transpose",
        n_channels, kMaxChannelCount);
  }
}

std::string get_extension(const std::filesystem::path& path) {
  return to_lower_case(path.extension().string());
}

bool is_directory_path(const std::filesystem::path& path) {
  std::error_code missing;
  return path != "-" &&
         (is_directory(path, missing) || (!path.has_extension() && !exists(path, missing)));
}

bool Event::is_bad() const { return to_lower_case(get_description()).starts_with("bad"); }

void RecordingFile::add_truncation_warning(Index declared_count, Index actual_count,
                                           std::string_view unit) {
  warnings.push_back(
      std::format("The file is truncated: its header declares {}, and only the first {} are "
                  "complete and read ({} missing).",
                  format_count(declared_count, unit), actual_count, declared_count - actual_count));
}

std::vector<Event> RecordingFile::convert_to_seconds(std::vector<Event> events) const {
  if (info.sampling_rate == 0) return {};
  for (Event& event : events) {
    event.onset /= info.sampling_rate;
    event.duration /= info.sampling_rate;
  }
  return events;
}

RecordingPtr RecordingFile::get_recording(const std::vector<Index>& channels) const {
  return select_channels(replace_info(array_, info), channels);
}

RecordingPtr RecordingFile::apply_update(const ChannelUpdate& update) const {
  const RecordingPtr original = get_recording(make_indices(std::ssize(info.channels)));
  return update.values ? replace_channels(original, update.channels, update.values) : original;
}

void RecordingFile::rewrite(const ChannelUpdate& update, const Destination& destination) const {
  format->write({.values = apply_update(update), .events = get_events()}, destination);
}

void write_blocks(OutputFile& file, Index n_blocks, const Execution& execution,
                  const std::function<void(Index, std::string&)>& encode) {
  // Starting a thread would take longer than writing a file of one block.
  ThreadPool thread_pool(n_blocks > 1 ? execution : Execution{1, execution.should_stop});
  const Index batch_size = 4 * thread_pool.size();
  std::vector<std::string> encoding(batch_size);
  std::vector<std::string> encoded(batch_size);
  // Task 0 writes the previous batch on the calling thread while the other tasks encode the current
  // one.
  for (Index first = 0; first < n_blocks + batch_size; first += batch_size) {
    thread_pool.run_tasks(1 + std::clamp<Index>(n_blocks - first, 0, batch_size),
                          [&](Index task, int) {
                            if (task > 0) return encode(first + task - 1, encoding[task - 1]);
                            for (std::string& bytes : encoded) {
                              file.write(bytes);
                              bytes.clear();
                            }
                          });
    std::swap(encoding, encoded);
  }
}

}  // namespace unmix
