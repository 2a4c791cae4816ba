#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#ifdef __linux__
#include <linux/limits.h>
#include <sys/xattr.h>
#endif

#include <cerrno>
#include <format>
#include <tuple>

#include "io/descriptors.h"
#include "io/file_transaction.h"
#include "unmix/outputs.h"

namespace unmix {
namespace {

/// Best effort: only root may set the owner, and some file systems have no permissions.
void copy_permissions([[maybe_unused]] const std::filesystem::path& source,
                      const struct stat& status, int descriptor) {
  if (::fchown(descriptor, status.st_uid, status.st_gid) != 0) {
    std::ignore = ::fchown(descriptor, static_cast<uid_t>(-1), status.st_gid);
  }
#ifdef __linux__
  // With an ACL, the group bits are its mask; alone they would grant the group too much.
  constexpr const char* kAclName = "system.posix_acl_access";
  std::vector<char> acl(XATTR_SIZE_MAX);
  if (const ssize_t size = ::getxattr(source.c_str(), kAclName, acl.data(), acl.size()); size > 0) {
    ::fsetxattr(descriptor, kAclName, acl.data(), size, 0);
  }
#endif
  ::fchmod(descriptor, status.st_mode & 0777);
}

}  // namespace

OutputFile::OutputFile(const std::filesystem::path& path, Execution execution)
    : path_(path), execution_(std::move(execution)) {
  struct stat old_status {};
  const bool exists = ::stat(path.c_str(), &old_status) == 0;
  // Renaming over /dev/null or a pipe would destroy it.
  if (path == "-" || (exists && !S_ISREG(old_status.st_mode))) {
    open_special_file();
    return;
  }
  if (exists && ::access(path.c_str(), W_OK) != 0) throw_write_error(errno);
  std::error_code error;
  target_ = weakly_canonical(absolute(path), error);
  if (error) target_ = path;
  temporary_ = make_temporary_path(target_);
  descriptor_ =
      ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666);
  if (descriptor_ < 0) throw_write_error(errno);
  if (exists) copy_permissions(target_, old_status, descriptor_);
  // The new content must reach the disk before it replaces the old.
  needs_sync_ = exists;
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (is_regular_file()) ::unlink(temporary_.c_str());
}

void OutputFile::throw_write_error(int error_number) const {
  throw OutputError(std::format("can't write {}: {}",
                                path_ == "-" ? "standard output" : path_.string(),
                                std::generic_category().message(error_number)));
}

void OutputFile::open_special_file() {
  while (true) {
    descriptor_ = path_ == "-" ? ::dup(STDOUT_FILENO)
                               : ::open(path_.c_str(), O_WRONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor_ >= 0) return;
    // ENXIO means that a FIFO has no reader yet. A blocking `open` could not be stopped.
    const int error_number = errno;
    if (std::error_code error; error_number != ENXIO || !is_fifo(path_, error)) {
      throw_write_error(error_number);
    }
    execution_.check_stop();
    ::poll(nullptr, 0, kStopPollMilliseconds);
  }
}

void OutputFile::suspend() {
  if (descriptor_ >= 0 && ::close(std::exchange(descriptor_, -1)) != 0) throw_write_error(errno);
}

void OutputFile::use_descriptor(const std::function<int(int)>& operation) const {
  UniqueDescriptor reopened;
  if (descriptor_ < 0) {
    reopened = UniqueDescriptor(::open(temporary_.c_str(), O_WRONLY | O_CLOEXEC));
    if (!reopened.is_open()) throw_write_error(errno);
  }
  if (const int error_number = operation(std::max(descriptor_, reopened.get()))) {
    throw_write_error(error_number);
  }
  if (reopened.is_open() && ::close(reopened.release()) != 0) throw_write_error(errno);
}

void OutputFile::reserve([[maybe_unused]] Index n_bytes) {
#ifdef __linux__
  // Errors are ignored: if the disk is full, the subsequent write reports it.
  if (is_regular_file()) ::fallocate(descriptor_, FALLOC_FL_KEEP_SIZE, write_offset_, n_bytes);
#endif
}

void OutputFile::write(std::string_view bytes) {
  if (is_regular_file()) {
    write_at(write_offset_, bytes);
    write_offset_ += std::ssize(bytes);
  } else if (const std::error_code error = write_to_descriptor(descriptor_, bytes, execution_)) {
    throw_write_error(error.value());
  }
}

void OutputFile::write_at(Index offset, std::string_view bytes) {
  use_descriptor([&](int descriptor) {
    for (Index bytes_written = 0; bytes_written < std::ssize(bytes);) {
      const ssize_t written_count = ::pwrite(descriptor, &bytes[bytes_written],
                                             bytes.size() - bytes_written, offset + bytes_written);
      if (written_count < 0 && errno != EINTR) return errno;
      if (written_count > 0) bytes_written += written_count;
    }
    return 0;
  });
}

void OutputFile::close() {
  if (std::exchange(needs_sync_, false)) {
    use_descriptor([](int descriptor) { return ::fsync(descriptor) == 0 ? 0 : errno; });
  }
  suspend();
}

}  // namespace unmix
