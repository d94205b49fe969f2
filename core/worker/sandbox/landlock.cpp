// The numbers are those of linux/landlock.h, which old systems' headers lack.
#include <fcntl.h>
#include <sys/stat.h>

#include <cstdint>

#include "system/descriptor.hpp"
#include "worker/sandbox/layers.hpp"

namespace clserve {
namespace {

constexpr long create_ruleset = 444;
constexpr long add_rule = 445;
constexpr long restrict_self = 446;
constexpr int ask_for_version = 1;
constexpr int rule_for_path = 1;

constexpr std::uint64_t may_execute = 1 << 0;
constexpr std::uint64_t may_write = 1 << 1;
constexpr std::uint64_t may_read = 1 << 2;
constexpr std::uint64_t may_list = 1 << 3;
constexpr std::uint64_t rights_of_version_1 = (1 << 13) - 1;  // these, and to make and remove entries
constexpr std::uint64_t may_move = 1 << 13;
constexpr std::uint64_t may_truncate = 1 << 14;
constexpr std::uint64_t rights_to_a_file = may_execute | may_write | may_read | may_truncate;

// What is forbidden, unless a rule allows it.
struct Ruleset {
  std::uint64_t files = 0;
  std::uint64_t tcp = 0;     // bind and connect
  std::uint64_t scopes = 0;  // abstract sockets and signals
};

struct [[gnu::packed]] PathRule {
  std::uint64_t rights = 0;
  std::int32_t path = -1;
};

std::uint64_t rights_for(Grant::Access access) {
  constexpr std::uint64_t reading = may_execute | may_read | may_list;
  if (access == Grant::Access::Read) return reading;
  return access == Grant::Access::Device ? reading | may_write | may_truncate : UINT64_MAX;
}

}  // namespace

void restrict_with_landlock(const std::vector<Grant>& grants) {
  const long version =
      checked(::syscall(create_ruleset, nullptr, std::size_t{0}, ask_for_version), "landlock");
  const Ruleset forbidden{
      rights_of_version_1 | (version >= 2 ? may_move : 0) | (version >= 3 ? may_truncate : 0),
      version >= 4 ? 0b11U : 0, version >= 6 ? 0b11U : 0};
  const Descriptor ruleset(static_cast<int>(
      checked(::syscall(create_ruleset, &forbidden, sizeof forbidden, 0), "landlock_create_ruleset")));

  // A rule is for an inode, and /proc makes a new one for a file that nothing holds.
  static std::vector<Descriptor> held;
  for (const Grant& grant : grants) {
    Descriptor path(::open(grant.path.c_str(), O_PATH | O_CLOEXEC));
    struct stat status {};
    if (!path || ::fstat(path.get(), &status) != 0) continue;
    const std::uint64_t possible =
        forbidden.files & (S_ISDIR(status.st_mode) ? UINT64_MAX : rights_to_a_file);
    const PathRule rule{rights_for(grant.access) & possible, path.get()};
    checked(::syscall(add_rule, ruleset.get(), rule_for_path, &rule, 0), "landlock_add_rule");
    if (grant.path.starts_with("/proc/")) held.push_back(std::move(path));
  }
  checked(::syscall(restrict_self, ruleset.get(), 0), "landlock_restrict_self");
}

}  // namespace clserve
