// `Gpu` implemented with host loops. It runs the real kernel bodies, so everything except
// runtime.cu is tested without a GPU.
#pragma once

#include <cstring>
#include <map>
#include <mutex>
#include <vector>

#include "backends/cuda/kernels.h"

namespace unmix::cuda {

class HostGpu : public Gpu {
 public:
  Index capacity = Index{1} << 30;
  /// Scales every product, to simulate a faulty device.
  double gain = 1;

  void* allocate_memory(Index n_bytes) override {
    if (n_bytes > get_free_bytes()) return nullptr;
    // All bits set is NaN, which exposes reads of uninitialised memory.
    std::vector<unsigned char> block(n_bytes, 0xFF);
    void* memory = block.data();
    const std::scoped_lock lock(mutex_);
    blocks_[memory] = std::move(block);
    return memory;
  }
  void release_memory(void* memory) noexcept override {
    const std::scoped_lock lock(mutex_);
    blocks_.erase(memory);
  }
  Index get_free_bytes() override {
    const std::scoped_lock lock(mutex_);
    Index n_free = capacity;
    for (const auto& [memory, block] : blocks_) n_free -= std::ssize(block);
    return n_free;
  }

  void clear_memory(void* memory, Index n_bytes) override { std::memset(memory, 0, n_bytes); }
  void copy_to_device(void* to, const void* from, Index n_bytes) override {
    std::memcpy(to, from, n_bytes);
  }
  void copy_to_host(void* to, const void* from, Index n_bytes) override {
    copy_to_device(to, from, n_bytes);
  }

  void multiply_matrices(const Product<float>& product) override { multiply_batches(product); }
  void multiply_matrices(const Product<double>& product) override { multiply_batches(product); }

  void launch_kernel(const Kernel& kernel) override {
    std::visit(
        [](const auto& job) {
          for (Index thread = 0; thread < job.n_threads; ++thread) run_thread(job, thread);
        },
        kernel);
  }

 private:
  template <class T>
  void multiply_batches(const Product<T>& product) const {
    auto [a, transposes_a, b, transposes_b, c, m, n, k, n_batches] = product;
    for (Index batch = 0; batch < n_batches; ++batch, a += m * k, b += k * n, c += m * n) {
      for (Index index = 0; index < m * n; ++index) {
        const Index i = index % m;
        const Index j = index / m;
        T sum = 0;
        for (Index l = 0; l < k; ++l) {
          sum += a[transposes_a ? l + i * k : i + l * m] * b[transposes_b ? j + l * n : l + j * k];
        }
        c[index] = static_cast<T>(gain * sum);
      }
    }
  }

  std::mutex mutex_;
  std::map<void*, std::vector<unsigned char>> blocks_;
};

}  // namespace unmix::cuda
