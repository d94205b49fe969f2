#include "server/process.hpp"

#include <fcntl.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdlib>

#include "model/memory/disk_file.hpp"
#include "system/descriptor.hpp"
#include "system/thread.hpp"

namespace clserve {

void prepare_daemon_process() {
  // Or an array could get the number of standard error, and the log be written into it.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
  }
  std::signal(SIGCHLD, SIG_DFL);
  // A write that fails is an error to handle, and no reason to die.
  for (const int ignored : {SIGPIPE, SIGXFSZ}) std::signal(ignored, SIG_IGN);
}

const std::string& instance_id() {
  static const std::string id = unique_word();
  return id;
}

std::uint64_t raise_descriptor_limit() {
  rlimit limit{};
  checked(::getrlimit(RLIMIT_NOFILE, &limit), "getrlimit");
  const rlimit raised{limit.rlim_max, limit.rlim_max};
  return ::setrlimit(RLIMIT_NOFILE, &raised) == 0 ? limit.rlim_max : limit.rlim_cur;
}

Signals::Signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, number);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  spawn_thread([signals, shared = shared_] {
    shared->await_stop_signal(signals);
    if (!shared->serving) std::_Exit(0);  // there is nothing to finish, and a driver may take long to start
    shared->asked.set_value();
    std::_Exit(128 + shared->await_stop_signal(signals));
  });
}

void Signals::begin_serving(std::function<void()> on_hangup) {
  shared_->on_hangup = std::move(on_hangup);
  shared_->serving = true;
}

int Signals::Shared::await_stop_signal(const sigset_t& signals) const {
  for (int number = 0;;) {
    sigwait(&signals, &number);
    if (number != SIGHUP) return number;
    if (serving) on_hangup();
  }
}

}  // namespace clserve
