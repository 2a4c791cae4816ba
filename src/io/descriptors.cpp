#include "io/descriptors.h"

#include <poll.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <climits>

#include "unmix/outputs.h"

namespace unmix {

Index get_max_open_files() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  return std::max<Index>(1, static_cast<Index>(limit.rlim_cur / 4));
}

void wait_until_ready(int descriptor, short events, const Execution& execution) {
  pollfd request{.fd = descriptor, .events = events, .revents = 0};
  for (int timeout = 0; ::poll(&request, 1, timeout) <= 0; timeout = kStopPollMilliseconds) {
    execution.check_stop();
  }
}

std::error_code write_to_descriptor(int descriptor, std::string_view bytes,
                                    const Execution& execution) {
  struct stat status {};
  if (::fstat(descriptor, &status) != 0) return {errno, std::generic_category()};
  const bool can_block = !S_ISREG(status.st_mode);
  while (!bytes.empty()) {
    // O_NONBLOCK would affect every process that shares the pipe. Instead, a pipe that is ready
    // accepts PIPE_BUF bytes without blocking.
    if (can_block) wait_until_ready(descriptor, POLLOUT, execution);
    const std::string_view chunk = bytes.substr(0, can_block ? PIPE_BUF : bytes.size());
    const ssize_t written_count = ::write(descriptor, chunk.data(), chunk.size());
    if (written_count >= 0) {
      bytes.remove_prefix(written_count);
    } else if (errno != EINTR && errno != EAGAIN) {
      return {errno, std::generic_category()};
    }
  }
  return {};
}

}  // namespace unmix
