#include "worker/process.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <tuple>

#include "opencl/memory/private_mapping.hpp"
#include "protocol/messages.hpp"
#include "system/files.hpp"
#include "system/thread.hpp"
#include "worker/sandbox/confine.hpp"

namespace clserve {
namespace {

// The daemon's sockets and arrays are none of a kernel's business. Nor may a compiler's own children keep
// the worker's sockets open after it has died.
void keep_only_own_descriptors() {
  for (int own = protocol::control_socket; own <= protocol::printf_pipe; ++own)
    ::fcntl(own, F_SETFD, FD_CLOEXEC);
  const std::unique_ptr<DIR, int (*)(DIR*)> open(::opendir("/proc/self/fd"), ::closedir);
  while (const dirent* entry = open ? ::readdir(open.get()) : nullptr) {
    const int number = std::atoi(entry->d_name);
    if (number > protocol::printf_pipe && number != ::dirfd(open.get())) ::close(number);
  }
}

bool has_crash_reporter() {
  const std::string pattern = read_file("/proc/sys/kernel/core_pattern").value_or("");
  return pattern.starts_with('|') || pattern.starts_with('@');
}

void forbid_core_files(bool despite_reporter) {
  const rlimit none{0, 0};
  checked(::setrlimit(RLIMIT_CORE, &none), "setrlimit");
  // A crash reporter gets its core whatever the limit. This stops that too, but it also hides the process's
  // memory figures from its own user, so it is kept for where it is needed.
  if (despite_reporter) checked(::prctl(PR_SET_DUMPABLE, 0, 0, 0, 0), "prctl");
}

// A worker's death loses nothing, and the daemon's loses every stored array.
void volunteer_for_oom_killer() {
  const Descriptor score(::open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC));
  if (score) std::ignore = ::write(score.get(), "1000", 4);
}

// On a thread of its own, since any other may be stuck in the driver.
void exit_with_daemon() {
  pollfd control{protocol::control_socket, POLLRDHUP, 0};
  while (::poll(&control, 1, -1) < 0) continue;
  ::_exit(0);
}

// Returns once the copy is bound to die with this thread. Gives its id, or 0 if there can be none.
pid_t fork_into_background(const std::function<void()>& work, std::chrono::seconds limit) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return 0;
  const Descriptor until_bound(ends[0]);
  const pid_t copy = ::fork();
  if (copy == 0) ::prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
  ::close(ends[1]);
  if (copy != 0) {
    char none = 0;
    std::ignore = TEMP_FAILURE_RETRY(::read(until_bound.get(), &none, 1));
    return std::max(copy, 0);
  }
  for (int own = protocol::control_socket; own <= protocol::printf_pipe; ++own) ::close(own);
  ::alarm(limit.count());
  ::setpriority(PRIO_PROCESS, 0, 5);
  work();
  std::_Exit(0);
}

}  // namespace

void forbid_new_privileges() { ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); }  // which Linux before 3.5 lacks

void prepare_worker_process(const char* name, const Confinement& confinement) {
  // A terminal's Ctrl-C reaches the whole group, and it is for the daemon to end its workers in good order.
  for (const int ignored : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) std::signal(ignored, SIG_IGN);
  keep_only_own_descriptors();
  ::prctl(PR_SET_NAME, name, 0, 0, 0);
  volunteer_for_oom_killer();
  cl::PrivateMapping::open_page_table();
  const bool reporter = has_crash_reporter();
  confine(confinement);  // which must write files of /proc/self that the next line may hand to root
  forbid_core_files(reporter);
  spawn_thread(exit_with_daemon);
}

BackgroundCopy::BackgroundCopy(const std::function<void()>& work, std::chrono::seconds limit) {
  std::promise<pid_t> forked;
  std::future<pid_t> pid = forked.get_future();
  try {
    parent_ = std::thread([&, made = std::move(forked), dismissed = dismissed_.get_future()]() mutable {
      made.set_value(fork_into_background(work, limit));
      dismissed.wait();
    });
    pid_ = pid.get();
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): without a thread there is no copy
  }
}

BackgroundCopy::~BackgroundCopy() {
  dismissed_.set_value();
  if (parent_.joinable()) parent_.join();
  has_ended(true);
}

bool BackgroundCopy::has_ended(bool wait) {
  if (pid_ != 0 && ::waitpid(pid_, nullptr, wait ? 0 : WNOHANG) != 0) pid_ = 0;
  return pid_ == 0;
}

PrintCapture::PrintCapture() : usual_output_(checked(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "fcntl")) {
  std::fflush(stdout);
  checked(::dup2(protocol::printf_pipe, STDOUT_FILENO), "dup2");
}

PrintCapture::~PrintCapture() {
  std::fflush(stdout);
  ::dup2(usual_output_.get(), STDOUT_FILENO);
}

}  // namespace clserve
