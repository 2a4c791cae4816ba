#include "backends/local/scratch_file.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <format>
#include <system_error>

namespace unmix {
namespace {

/// TMPDIR, or else /var/tmp, since many systems keep /tmp in memory.
std::string get_scratch_directory() {
  const char* tmpdir = std::getenv("TMPDIR");
  return tmpdir != nullptr && *tmpdir != '\0' ? tmpdir : "/var/tmp";
}

/// Returns 0 or an errno value.
int reserve_disk_space(int descriptor, Index n_bytes) {
  // Exceeding RLIMIT_FSIZE would terminate the process with a signal.
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < static_cast<rlim_t>(n_bytes)) {
    return EFBIG;
  }
  // A failing fallocate briefly fills the disk, which would make other processes' writes fail.
  struct statvfs disk {};
  if (fstatvfs(descriptor, &disk) == 0 && disk.f_blocks > 0 &&
      disk.f_bavail * disk.f_frsize < static_cast<fsblkcnt_t>(n_bytes)) {
    return ENOSPC;
  }
#ifdef __linux__
  if (fallocate(descriptor, 0, 0, n_bytes) == 0) return 0;
  if (errno != EOPNOTSUPP && errno != EINTR) return errno;
#endif
  return ftruncate(descriptor, n_bytes) == 0 ? 0 : errno;
}

}  // namespace

ScratchFile::Descriptor::~Descriptor() {
  if (value >= 0) close(value);
}

ScratchFile::ScratchFile(Index n_bytes) : directory_(get_scratch_directory()), n_bytes_(n_bytes) {
  std::string name = directory_ + "/unmix-XXXXXX";
  descriptor_.value = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor_.value < 0 || unlink(name.c_str()) != 0) throw_output_error(errno);
  if (const int code = reserve_disk_space(descriptor_.value, n_bytes)) throw_output_error(code);
}

void ScratchFile::throw_output_error(int code) const {
  throw OutputError(std::format(
      "can't store a scratch file of {} MB in {}: {}. The whitened data exceeds the fit's memory "
      "limit; set TMPDIR to a directory with enough free space, or raise memory (--memory)",
      (n_bytes_ + 999'999) / 1'000'000, directory_, std::generic_category().message(code)));
}

template <class Transfer>
void ScratchFile::transfer_bytes(Index n_bytes, const Transfer& transfer) const {
  for (Index n_transferred = 0; n_transferred < n_bytes;) {
    const ssize_t count = transfer(n_transferred);
    if (count > 0) {
      n_transferred += count;
    } else if (count == 0 || errno != EINTR) {
      throw_output_error(count == 0 ? EIO : errno);
    }
  }
}

void ScratchFile::write(Index offset, const void* data, Index n_bytes) const {
  transfer_bytes(n_bytes, [&](Index n_transferred) {
    return pwrite(descriptor_.value, static_cast<const char*>(data) + n_transferred,
                  n_bytes - n_transferred, offset + n_transferred);
  });
}

void ScratchFile::read(Index offset, void* data, Index n_bytes) const {
#ifdef POSIX_FADV_WILLNEED
  // The kernel's default read-ahead is often too short to saturate a fast disk.
  constexpr Index kStep = Index{1} << 20;
  constexpr Index kReadAheadBytes = 4 * kStep;
  for (Index step = offset / kStep; step < (offset + n_bytes) / kStep; ++step) {
    posix_fadvise(descriptor_.value, step * kStep + kReadAheadBytes, kStep, POSIX_FADV_WILLNEED);
  }
#endif
  transfer_bytes(n_bytes, [&](Index n_transferred) {
    return pread(descriptor_.value, static_cast<char*>(data) + n_transferred,
                 n_bytes - n_transferred, offset + n_transferred);
  });
}

}  // namespace unmix
