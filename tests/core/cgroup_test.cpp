#include "core/cgroup.h"

#include <map>
#include <tuple>

#include "io/file_fixture.h"

namespace unmix {
namespace {

class Cgroups : public FileTest {
 protected:
  void write_file(const std::string& name, const std::string& text) const {
    create_directories((root / name).parent_path());
    save_file(name, text + '\n');
  }

  /// `files` maps names below `directory` to their text.
  void write_group(const std::string& directory,
                   const std::map<std::string, std::string>& files) const {
    for (const auto& [name, text] : files)
      write_file(Path("sys/fs/cgroup") / directory / name, text);
  }

  const Path root = temp_directory;
};

TEST_F(Cgroups, HaveNoLimitsByDefault) {
  EXPECT_EQ(read_cgroup_free_memory(root), std::nullopt);
  write_file("proc/self/cgroup", "1:cpu:/\n0::/job");
  write_group("job", {{"memory.max", "max"}, {"memory.high", "max"}, {"cpu.max", "max 100000"}});
  write_group("cpu", {{"cpu.cfs_quota_us", "-1"}, {"cpu.cfs_period_us", "100000"}});
  EXPECT_EQ(read_cgroup_free_memory(root), std::nullopt);
  EXPECT_EQ(read_cgroup_core_count(root), std::nullopt);
}

TEST_F(Cgroups, FreeMemoryIsTheLimitMinusTheUnreclaimableUsage) {
  write_file("proc/self/cgroup", "0::/jobs/7");
  const std::vector<std::tuple<std::string, std::string, Index>> steps = {
      {"7/memory.max", "9000", 9000},
      {"7/memory.high", "8000", 8000},
      {"7/memory.current", "7000", 1000},
      {"7/memory.stat", "file 4000\nshmem 1000\ninactive_file 2500\nactive_file 500", 4000},
      // Sibling groups consume the parent's larger limit.
      {"memory.high", "20000", 4000},
      {"memory.current", "19500", 500},
      {"memory.current", "21000", 0}};
  for (const auto& [name, text, expected] : steps) {
    write_group("jobs", {{name, text}});
    EXPECT_EQ(read_cgroup_free_memory(root), expected) << name;
  }
}

TEST_F(Cgroups, CoreCountIsTheSmallestQuotaRoundedUp) {
  write_file("proc/self/cgroup", "0::/jobs/7");
  for (const auto& [group, quota, expected] :
       {std::tuple("jobs/7", "400000 100000", 4), std::tuple("jobs", "125000 50000", 3),
        std::tuple("", "10000 100000", 1)}) {
    write_group(group, {{"cpu.max", quota}});
    EXPECT_EQ(read_cgroup_core_count(root), expected);
  }
}

TEST_F(Cgroups, Version1IsReadAtTheRootOfAContainer) {
  write_file("proc/self/cgroup", "6:cpuset:/\n5:cpu,cpuacct:/docker/abc\n4:memory:/docker/abc");
  write_group("memory", {{"memory.limit_in_bytes", "3000"},
                         {"memory.usage_in_bytes", "2000"},
                         {"memory.stat", "inactive_file 100\ntotal_inactive_file 500"}});
  write_group("cpu,cpuacct", {{"cpu.cfs_quota_us", "200000"}, {"cpu.cfs_period_us", "100000"}});
  EXPECT_EQ(read_cgroup_free_memory(root), 1500);
  EXPECT_EQ(read_cgroup_core_count(root), 2);
}

}  // namespace
}  // namespace unmix
