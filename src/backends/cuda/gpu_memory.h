#pragma once

#include <format>
#include <vector>

#include "backends/cuda/gpu.h"
#include "core/buffer.h"

namespace unmix::cuda {

/// A device buffer that grows on demand. Growing discards its contents.
class GpuMemory {
 public:
  explicit GpuMemory(Gpu& gpu) : gpu_(gpu) {}
  ~GpuMemory() { release_memory(); }
  GpuMemory(const GpuMemory&) = delete;
  GpuMemory& operator=(const GpuMemory&) = delete;

  template <class T>
  [[nodiscard]] T* data() const {
    return static_cast<T*>(memory_);
  }

  /// Returns null if `count` is 0, as do `allocate_zeros` and `upload_values`.
  template <class T>
  T* reserve_values(Index count) {
    const Index n_bytes = count * Index{sizeof(T)};
    if (n_bytes > n_bytes_) reallocate_memory(n_bytes);
    return count > 0 ? data<T>() : nullptr;
  }

  template <class T>
  T* allocate_zeros(Index count) {
    T* values = reserve_values<T>(count);
    if (count > 0) gpu_.clear_memory(values, count * Index{sizeof(T)});
    return values;
  }

  template <class T>
  const T* upload_values(const T* values, Index count) {
    T* copy = reserve_values<T>(count);
    if (count > 0) gpu_.copy_to_device(copy, values, count * Index{sizeof(T)});
    return copy;
  }

  template <class T>
  [[nodiscard]] std::vector<T> download_values(Index count) const {
    std::vector<T> values(count);
    if (count > 0) gpu_.copy_to_host(values.data(), memory_, count * Index{sizeof(T)});
    return values;
  }

 private:
  void release_memory() {
    if (memory_ != nullptr) gpu_.release_memory(memory_);
    memory_ = nullptr;
    n_bytes_ = 0;
  }

  void reallocate_memory(Index n_bytes) {
    release_memory();
    memory_ = gpu_.allocate_memory(n_bytes);
    if (memory_ == nullptr) {
      throw OptionError(std::format(
          "device is cuda, but the GPU has too little memory: the fit needs {} MB more, and {} MB "
          "are free. Reduce n_components, or fit on the CPU",
          divide_up(n_bytes, 1'000'000), gpu_.get_free_bytes() / 1'000'000));
    }
    n_bytes_ = n_bytes;
  }

  Gpu& gpu_;
  void* memory_ = nullptr;
  Index n_bytes_ = 0;
};

}  // namespace unmix::cuda
