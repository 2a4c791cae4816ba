#include "backends/local/memory_budget.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <string>
#include <utility>

#include "core/cgroup.h"

namespace unmix {
namespace {

/// In bytes, from a line such as "MemAvailable: 123 kB".
std::optional<Index> read_proc_size(const char* path, std::string_view key) {
  std::ifstream file(path);
  for (std::string word; file >> word;) {
    Index kibibytes = 0;
    if (word == key && file >> kibibytes) return kibibytes << 10;
  }
  return std::nullopt;
}

/// Half of the machine's memory and of what remains under each limit, at most what is available
/// without swapping.
Index compute_default_memory() {
  Index allowed = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  allowed = std::min(allowed, read_cgroup_free_memory().value_or(allowed));
  for (const auto& [resource, usage_key] :
       {std::pair(RLIMIT_AS, "VmSize:"), std::pair(RLIMIT_DATA, "VmData:")}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || !std::in_range<Index>(limit.rlim_cur)) continue;
    const Index usage = read_proc_size("/proc/self/status", usage_key).value_or(0);
    allowed = std::clamp<Index>(static_cast<Index>(limit.rlim_cur) - usage, 0, allowed);
  }
  return std::min(allowed / 2, read_proc_size("/proc/meminfo", "MemAvailable:").value_or(allowed));
}

Index compute_copy_budget(std::optional<Index> memory, Index n_dimensions, Index copy_bytes) {
  constexpr Index kTileBytes = Index{64} << 20;
  // Reading the limits would take a noticeable part of a smaller fit.
  constexpr Index kMaxUncheckedBytes = Index{4} << 20;
  if (!memory && copy_bytes <= kMaxUncheckedBytes) return std::numeric_limits<Index>::max();
  const Index total = memory ? *memory : compute_default_memory();
  const Index working_bytes = kTileBytes + 40 * n_dimensions * n_dimensions * Index{sizeof(double)};
  return total - std::min(working_bytes, total / 2);
}

}  // namespace

MemoryBudget::MemoryBudget(std::optional<Index> memory, Index n_dimensions, Index copy_bytes)
    : available_bytes_(compute_copy_budget(memory, n_dimensions, copy_bytes)) {}

bool MemoryBudget::try_reserve(Index n_bytes) {
  for (Index available = available_bytes_; available >= n_bytes;) {
    if (available_bytes_.compare_exchange_weak(available, available - n_bytes)) return true;
  }
  return false;
}

}  // namespace unmix
