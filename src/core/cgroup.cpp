#include "core/cgroup.h"

#include <algorithm>
#include <fstream>
#include <string>

namespace unmix {
namespace {

using CgroupReader = std::optional<Index> (*)(const std::filesystem::path& directory);

std::optional<Index> select_min(std::optional<Index> first, std::optional<Index> second) {
  return first && (!second || *first < *second) ? first : second;
}

/// Empty for a missing file, and for "max" or -1, which mean no limit.
std::optional<Index> read_cgroup_value(const std::filesystem::path& path) {
  Index value = 0;
  return std::ifstream(path) >> value && value >= 0 ? std::optional(value) : std::nullopt;
}

/// The minimum of `read` over the process's group and its ancestors, whose limits also apply. A
/// container may see its own group as the root.
std::optional<Index> read_min_over_cgroups(const std::filesystem::path& root,
                                           const std::string& controller, CgroupReader read) {
  std::optional<Index> minimum;
  std::ifstream groups(root / "proc/self/cgroup");
  // A line is "number:controllers:path". Version 2 names no controllers.
  for (std::string number, controllers, path; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, path);) {
    if (!controllers.empty() && !(',' + controllers + ',').contains(',' + controller + ',')) {
      continue;
    }
    const std::filesystem::path mount = root / "sys/fs/cgroup" / controllers;
    for (auto group = std::filesystem::path(path).relative_path();; group = group.parent_path()) {
      minimum = select_min(minimum, read(mount / group));
      if (group.empty()) break;
    }
  }
  return minimum;
}

std::optional<Index> read_free_memory(const std::filesystem::path& directory) {
  const auto version_1_limit = read_cgroup_value(directory / "memory.limit_in_bytes");
  const auto limit = version_1_limit ? version_1_limit
                                     : select_min(read_cgroup_value(directory / "memory.max"),
                                                  read_cgroup_value(directory / "memory.high"));
  if (!limit) return std::nullopt;
  Index usage =
      read_cgroup_value(directory / (version_1_limit ? "memory.usage_in_bytes" : "memory.current"))
          .value_or(0);
  // In version 1, only the totals include the subgroups, as the usage does.
  const std::string prefix = version_1_limit ? "total_" : "";
  std::ifstream statistics(directory / "memory.stat");
  std::string key;
  for (Index value = 0; statistics >> key >> value;) {
    if (key == prefix + "active_file" || key == prefix + "inactive_file") usage -= value;
  }
  return *limit - std::clamp<Index>(usage, 0, *limit);
}

std::optional<Index> read_core_count(const std::filesystem::path& directory) {
  Index quota = 0;
  Index period = 0;
  if (!(std::ifstream(directory / "cpu.max") >> quota >> period)) {
    quota = read_cgroup_value(directory / "cpu.cfs_quota_us").value_or(0);
    period = read_cgroup_value(directory / "cpu.cfs_period_us").value_or(0);
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return (quota - 1) / period + 1;
}

}  // namespace

std::optional<Index> read_cgroup_free_memory(const std::filesystem::path& root) {
  return read_min_over_cgroups(root, "memory", read_free_memory);
}

std::optional<Index> read_cgroup_core_count(const std::filesystem::path& root) {
  return read_min_over_cgroups(root, "cpu", read_core_count);
}

}  // namespace unmix
