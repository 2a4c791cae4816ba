// The limits of the process's control groups, which containers and batch systems set. In both
// functions, `root` holds proc/ and sys/.
#pragma once

#include <filesystem>
#include <optional>

#include "unmix/types.h"

namespace unmix {

/// The bytes that can be allocated before any group reaches `memory.max` or `memory.high`. The page
/// cache counts as free, since the kernel reclaims it first.
std::optional<Index> read_cgroup_free_memory(const std::filesystem::path& root = "/");

/// The smallest CPU quota of the groups, rounded up to whole cores.
std::optional<Index> read_cgroup_core_count(const std::filesystem::path& root = "/");

}  // namespace unmix
