// File descriptors: their ownership, their limit, and waiting on pipes.
#pragma once

#include <unistd.h>

#include <utility>

#include "unmix/types.h"

namespace unmix {

/// Owns a file descriptor. A negative value means no descriptor.
class UniqueDescriptor {
 public:
  explicit UniqueDescriptor(int descriptor = -1) : descriptor_(descriptor) {}
  UniqueDescriptor(UniqueDescriptor&& other) noexcept : descriptor_(other.release()) {}
  UniqueDescriptor& operator=(UniqueDescriptor&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~UniqueDescriptor() {
    if (is_open()) ::close(descriptor_);
  }

  [[nodiscard]] bool is_open() const { return descriptor_ >= 0; }
  [[nodiscard]] int get() const { return descriptor_; }
  int release() { return std::exchange(descriptor_, -1); }

 private:
  int descriptor_;
};

/// How often a blocked read or write polls `Execution::should_stop`.
inline constexpr int kStopPollMilliseconds = 50;

/// How many inputs, and how many outputs, may stay open: a quarter of `ulimit -n` each. Further
/// files are reopened when needed.
Index get_max_open_files();

/// Returns when `poll` reports `events` or an error. Throws `Interrupted` only if it has to wait.
void wait_until_ready(int descriptor, short events, const Execution& execution);

}  // namespace unmix
