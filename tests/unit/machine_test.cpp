#include "server/settings/machine.hpp"

#include <cstdlib>
#include <map>

#include "catch.hpp"
#include "server/settings/parse.hpp"
#include "system/files.hpp"

namespace clserve {
namespace {

std::optional<std::uint64_t> cgroup_limit_with(const std::map<std::string, std::string>& files) {
  std::string root = "/tmp/clserve-cgroup-XXXXXX";
  REQUIRE(::mkdtemp(root.data()));
  for (const auto& [path, content] : files) REQUIRE(replace_file(root + path, content));
  const auto limit = cgroup_memory_limit(root);
  remove_tree(root);
  return limit;
}

TEST_CASE("The memory limit is the lowest of a control group and its parents") {
  CHECK(!cgroup_limit_with({}));
  CHECK(!cgroup_limit_with({{"/proc/self/cgroup", "0::/\n"}, {"/sys/fs/cgroup/memory.max", "max\n"}}));
  CHECK(cgroup_limit_with({{"/proc/self/cgroup", "0::/system.slice/clserve.service\n"},
                           {"/sys/fs/cgroup/system.slice/memory.max", "1000\n"},
                           {"/sys/fs/cgroup/system.slice/clserve.service/memory.max", "2000\n"},
                           {"/sys/fs/cgroup/user.slice/memory.max", "1\n"}}) == 1000U);
  // Docker with version 1 shows the host's path, but mounts the group itself.
  CHECK(cgroup_limit_with({{"/proc/self/cgroup", "5:cpu:/other\n4:memory:/docker/1a2b\n0::/\n"},
                           {"/sys/fs/cgroup/memory/other/memory.limit_in_bytes", "1\n"},
                           {"/sys/fs/cgroup/memory/memory.limit_in_bytes", "3000\n"}}) == 3000U);
}

TEST_CASE("Sizes are read as people write them") {
  const std::map<std::string, std::uint64_t> sizes{
      {"4096", 4096},   {"7 B", 7},           {"2k", 2048},         {"2kB", 2000},
      {"1Mi", 1048576}, {"1.5 MiB", 1572864}, {"8GiB", 8589934592}, {"4.1gb", 4100000000}};
  for (const auto& [text, bytes] : sizes) CHECK(parse_size(text) == bytes);
  for (const char* text : {"", "GiB", "-1", "1,5G", "1 000", "1GiBs", "1X", "inf", "1e30"})
    CHECK(!parse_size(text));
}

}  // namespace
}  // namespace clserve
