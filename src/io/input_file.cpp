// Reading files and pipes as `Bytes`.
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <format>

#include "core/buffer.h"
#include "core/thread_pool.h"
#include "io/bytes.h"
#include "io/descriptors.h"

namespace unmix {
namespace {

// An unbounded stream must raise an error before it exhausts memory.
constexpr std::size_t kMaxPipedBytes = std::size_t{4} << 30;
// Small enough that thousands of inputs fit in memory.
constexpr Index kMaxSmallFileBytes = Index{64} << 10;

[[noreturn]] void throw_read_error(const std::filesystem::path& path) {
  throw InputError(std::format("can't read {}: {}", get_source_name(path),
                               std::generic_category().message(errno)));
}

/// O_NONBLOCK avoids an uninterruptible wait for the writer of a FIFO.
int open_for_reading(const std::filesystem::path& path) {
  return ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

std::string read_to_end(int descriptor, const std::filesystem::path& path,
                        const Execution& execution) {
  std::string content;
  std::array<char, 1 << 16> block{};
  while (content.size() <= kMaxPipedBytes) {
    execution.check_stop();
    wait_until_ready(descriptor, POLLIN, execution);
    const ssize_t read_count = ::read(descriptor, block.data(), block.size());
    if (read_count == 0) return content;
    if (read_count < 0 && errno != EINTR && errno != EAGAIN) throw_read_error(path);
    if (read_count > 0) content.append(block.data(), read_count);
  }
  throw InputError(
      std::format("{}: piped input exceeds the limit of 4 GiB; save the data as a file",
                  get_source_name(path)));
}

/// The input that a thread reopened last. Its next read is usually from the same file.
struct ReopenedInput {
  Index file_id = 0;
  UniqueDescriptor descriptor;
};
thread_local ReopenedInput reopened_input;

class InputFile final : public LargeFile {
 public:
  InputFile(const std::filesystem::path& path, UniqueDescriptor descriptor,
            const struct stat& status)
      : path_(path), absolute_path_(std::filesystem::absolute(path)), status_(status) {
    if (open_file_count >= get_max_open_files()) return;
    ++open_file_count;
    descriptor_ = std::move(descriptor);
  }
  ~InputFile() override {
    if (descriptor_.is_open()) --open_file_count;
  }

  [[nodiscard]] Index size() const override { return status_.st_size; }

  void read(Index offset, Index count, char* out) const override {
    const int descriptor = get_descriptor();
    for (Index bytes_read = 0; bytes_read < count;) {
      const ssize_t read_count =
          ::pread(descriptor, out + bytes_read, count - bytes_read, offset + bytes_read);
      if (read_count == 0) throw_changed_error("truncated");
      if (read_count < 0 && errno != EINTR) throw_read_error(path_);
      if (read_count > 0) bytes_read += read_count;
    }
    check_unchanged(descriptor);
  }

 private:
  [[nodiscard]] int get_descriptor() const {
    if (descriptor_.is_open()) return descriptor_.get();
    if (reopened_input.file_id != id_) {
      UniqueDescriptor descriptor(open_for_reading(absolute_path_));
      if (!descriptor.is_open()) throw_read_error(path_);
      reopened_input = {id_, std::move(descriptor)};
    }
    return reopened_input.descriptor.get();
  }

  /// A file may grow, as a recording in progress does.
  void check_unchanged(int descriptor) const {
    struct stat current {};
    if (::fstat(descriptor, &current) != 0) throw_read_error(path_);
    if (current.st_ino != status_.st_ino) throw_changed_error("replaced");
    if (current.st_size < size()) throw_changed_error("truncated");
    if (current.st_size == size() &&
        get_modification_time(current) != get_modification_time(status_)) {
      throw_changed_error("modified");
    }
  }

  static std::pair<std::time_t, long> get_modification_time(const struct stat& status) {
#ifdef __APPLE__
    return {status.st_mtimespec.tv_sec, status.st_mtimespec.tv_nsec};
#else
    return {status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
#endif
  }

  [[noreturn]] void throw_changed_error(std::string_view change) const {
    throw InputError(std::format("the input {} was {} during the run", path_.string(), change));
  }

  static inline std::atomic<Index> open_file_count = 0;
  static inline std::atomic<Index> last_id = 0;

  Index id_ = ++last_id;
  std::filesystem::path path_;
  std::filesystem::path absolute_path_;
  struct stat status_;
  UniqueDescriptor descriptor_;
};

}  // namespace

Bytes Bytes::open(const std::filesystem::path& path, const Execution& execution) {
  UniqueDescriptor descriptor(path == "-" ? ::dup(STDIN_FILENO) : open_for_reading(path));
  struct stat status {};
  if (!descriptor.is_open() || ::fstat(descriptor.get(), &status) != 0) throw_read_error(path);
  if (path == "-" || !S_ISREG(status.st_mode) || status.st_size == 0) {
    return from_string(read_to_end(descriptor.get(), path, execution));
  }
  const Bytes bytes{.large_file = std::make_shared<InputFile>(path, std::move(descriptor), status)};
  return status.st_size > kMaxSmallFileBytes ? bytes
                                             : from_string(bytes.read_string(0, status.st_size));
}

Bytes Bytes::read_all(const Execution& execution) const {
  if (!large_file) return *this;
  // The size of a huge page, so that each page is faulted in by one thread.
  constexpr Index kChunkBytes = Index{2} << 20;
  const auto memory = std::make_shared<AlignedMemory>(size());
  char* const data = static_cast<char*>(memory->get());
  ThreadPool(execution).run_tasks(divide_up(size(), kChunkBytes), [&](Index chunk, int) {
    const Index offset = chunk * kChunkBytes;
    large_file->read(offset, std::min(kChunkBytes, size() - offset), data + offset);
  });
  return {{data, static_cast<std::size_t>(size())}, memory};
}

}  // namespace unmix
