#include "core/buffer.h"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace unmix {

constexpr Index kHugePageBytes = Index{2} << 20;

void request_huge_pages([[maybe_unused]] void* start, [[maybe_unused]] Index n_bytes) {
#ifdef __linux__
  auto size = static_cast<std::size_t>(n_bytes);
  if (std::align(kHugePageBytes, kHugePageBytes, start, size) != nullptr)
    madvise(start, size, MADV_HUGEPAGE);
#endif
}

// Aligns manually: glibc unmaps a large aligned_alloc block on every free, and the page faults of a
// new block cost more than a pass over it.
AlignedMemory::AlignedMemory(Index n_bytes) {
  constexpr Index kCacheLineBytes = 64;
  const Index alignment = n_bytes >= kHugePageBytes ? kHugePageBytes : kCacheLineBytes;
  const auto size = static_cast<std::size_t>(round_up(n_bytes, alignment));
  std::size_t capacity = size + static_cast<std::size_t>(alignment);
  block_ = std::make_unique_for_overwrite<std::byte[]>(capacity);
  start_ = block_.get();
  std::align(static_cast<std::size_t>(alignment), size, start_, capacity);
  request_huge_pages(start_, static_cast<Index>(size));
}

}  // namespace unmix
