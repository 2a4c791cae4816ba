#pragma once

#include <string>

#include "unmix/types.h"

namespace unmix {

/// An unlinked file in TMPDIR, or else /var/tmp, which the system removes however the process
/// exits. Threads may access disjoint ranges concurrently. Failures throw `OutputError`.
class ScratchFile {
 public:
  /// Reserves `n_bytes`, so that a full disk is detected before any computation.
  explicit ScratchFile(Index n_bytes);

  void write(Index offset, const void* data, Index n_bytes) const;

  /// Also requests asynchronous read-ahead of the following bytes.
  void read(Index offset, void* data, Index n_bytes) const;

 private:
  struct Descriptor {
    int value = -1;

    Descriptor() = default;
    ~Descriptor();
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
  };

  template <class Transfer>
  void transfer_bytes(Index n_bytes, const Transfer& transfer) const;
  [[noreturn]] void throw_output_error(int code) const;

  std::string directory_;
  Index n_bytes_;
  Descriptor descriptor_;
};

}  // namespace unmix
