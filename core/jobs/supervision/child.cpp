#include "jobs/supervision/child.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <thread>

#include "protocol/messages.hpp"
#include "system/str.hpp"
#include "system/thread.hpp"

namespace clserve {
namespace {

void check_spawn(int error) {
  if (error != 0) throw std::system_error(error, std::generic_category(), "posix_spawn");
}

// A CPU's driver keeps a whole work-group's private arrays on one thread's stack, which is as large as the
// limit that the process started with. The daemon's own threads have their size by now.
void widen_stacks_of_children() {
  constexpr rlim_t wanted = sizeof(void*) == 8 ? 256 << 20 : 32 << 20;
  rlimit addresses{};
  rlimit stack{};
  if (::getrlimit(RLIMIT_AS, &addresses) != 0 || ::getrlimit(RLIMIT_STACK, &stack) != 0) return;
  // Without any limit, threads get only 2 MiB.
  if (addresses.rlim_cur != RLIM_INFINITY || (stack.rlim_cur >= wanted && stack.rlim_cur != RLIM_INFINITY))
    return;
  stack.rlim_cur = std::min(wanted, stack.rlim_max);
  ::setrlimit(RLIMIT_STACK, &stack);
}

struct SpawnSettings {
  SpawnSettings() {
    check_spawn(posix_spawn_file_actions_init(&actions));
    check_spawn(posix_spawnattr_init(&attributes));
  }
  ~SpawnSettings() {
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
  }
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
};

}  // namespace

Child::Child(const std::vector<std::string>& environment, const std::map<int, Descriptor>& descriptors) {
  widen_stacks_of_children();
  SpawnSettings spawn;
  // Copies above every target, so that placing one descriptor cannot overwrite another.
  std::vector<Descriptor> copies;
  for (const auto& [target, descriptor] : descriptors) {
    copies.emplace_back(
        checked(::fcntl(descriptor.get(), F_DUPFD_CLOEXEC, descriptors.rbegin()->first + 1), "dup"));
    check_spawn(posix_spawn_file_actions_adddup2(&spawn.actions, copies.back().get(), target));
  }
  check_spawn(posix_spawn_file_actions_addopen(&spawn.actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0));
  check_spawn(posix_spawn_file_actions_addopen(&spawn.actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0));

  // A process group of its own: Ctrl-C is for the daemon, which lets running jobs end.
  sigset_t unblocked;
  sigemptyset(&unblocked);
  check_spawn(posix_spawnattr_setsigmask(&spawn.attributes, &unblocked));
  check_spawn(posix_spawnattr_setflags(&spawn.attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK));

  std::vector<char*> variables;
  variables.reserve(environment.size() + 1);
  for (const std::string& variable : environment) variables.push_back(const_cast<char*>(variable.c_str()));
  variables.push_back(nullptr);
  const std::array<const char*, 3> arguments{"clserve", protocol::worker_argument, nullptr};
  // Through /proc it is this very binary, even if an upgrade has replaced the file.
  check_spawn(posix_spawn(&pid_, "/proc/self/exe", &spawn.actions, &spawn.attributes,
                          const_cast<char* const*>(arguments.data()), variables.data()));
}

Child::~Child() {
  kill();
  if (wait(Seconds(2))) return;
  // Stuck inside a kernel driver, it may take for ever to die.
  try {
    spawn_thread([pid = pid_] { ::waitpid(pid, nullptr, 0); });
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): a zombie is all that is left
  }
}

void Child::kill() {
  const std::lock_guard lock(mutex_);
  if (!status_) ::kill(-pid_, SIGKILL);
}

std::optional<int> Child::wait(Seconds patience) {
  for (const Time deadline = after(patience);; std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    const std::lock_guard lock(mutex_);
    siginfo_t ended{};
    if (!status_ && (::waitid(P_PID, pid_, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid != 0)) {
      ::kill(-pid_, SIGKILL);  // what it started; once it is reaped, the number may be another group's
      ::waitpid(pid_, &status_.emplace(0), 0);
    }
    if (status_ || Clock::now() >= deadline) return status_;
  }
}

std::string describe_exit(int wait_status) {
  if (!WIFSIGNALED(wait_status)) return str::format("exited with status {}", WEXITSTATUS(wait_status));
  return str::format("was ended by signal {} ({})", WTERMSIG(wait_status),
                     ::strsignal(WTERMSIG(wait_status)));
}

}  // namespace clserve
