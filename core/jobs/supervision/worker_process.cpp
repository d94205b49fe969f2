#include "jobs/supervision/worker_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>

#include "system/log.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

constexpr std::size_t most_printed_bytes = 1 << 20;
constexpr std::size_t pipe_bytes = 65536;
constexpr int watch_interval_ms = 25;

struct Ends {
  Descriptor ours;
  Descriptor theirs;
};

Ends make_socket() {
  std::array<int, 2> ends{};
  checked(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
  Ends socket{Descriptor(ends[0]), Descriptor(ends[1])};
  const timeval stall{5, 0};  // in mid-message
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) {
    checked(::setsockopt(ends[0], SOL_SOCKET, option, &stall, sizeof stall), "setsockopt");
  }
  return socket;
}

Ends make_pipe() {
  std::array<int, 2> ends{};
  checked(::pipe2(ends.data(), O_CLOEXEC), "pipe");
  Ends pipe{Descriptor(ends[0]), Descriptor(ends[1])};
  checked(::fcntl(ends[0], F_SETFL, O_NONBLOCK), "fcntl");
  return pipe;
}

// All that the pipe holds now.
std::string read_pipe(const Descriptor& pipe) {
  std::string bytes(pipe_bytes, '\0');
  bytes.resize(std::max<ssize_t>(::read(pipe.get(), bytes.data(), bytes.size()), 0));
  return bytes;
}

}  // namespace

WorkerProcess::WorkerProcess(const Driver& driver, const std::string& cache_dir, bool confined)
    : scratch_(cache_dir) {
  std::map<int, Descriptor> theirs;
  const auto share = [&](int number, Ends ends) {
    theirs[number] = std::move(ends.theirs);
    return std::move(ends.ours);
  };
  for (const int number : {protocol::control_socket, protocol::run_socket, protocol::build_socket}) {
    channels_.emplace_back(share(number, make_socket()));
  }
  printf_pipe_ = share(protocol::printf_pipe, make_pipe());
  error_pipe_ = share(STDERR_FILENO, make_pipe());
  child_.emplace(worker_environment(driver, scratch_.path(), confined), theirs);
}

WorkerProcess::~WorkerProcess() {
  child_.reset();
  guest_cache.reset();  // while the scratch folder is still there
}

protocol::Answer WorkerProcess::ask(Socket socket, const protocol::Question& question, const Watch& watch) {
  protocol::Channel& channel = channels_[static_cast<std::size_t>(socket)];
  if (std::holds_alternative<protocol::ClearPrograms>(question)) described.clear();
  builds_ += socket == Socket::Build;
  if (const auto* start = std::get_if<protocol::Start>(&question)) is_guest_ = start->is_guest;
  const auto* build = std::get_if<protocol::Build>(&question);
  if (build && guest_cache && !build->from_source) guest_cache->before_build(build->program);
  try {
    send(socket, question);
    for (;;) {
      if (!await_message(channel, watch)) {
        kill();
        throw WorkerLost(WorkerLost::Cause::Silent,
                         str::format("did not answer within {:g} s", watch.limit.count()));
      }
      protocol::Answer answer = channel.receive_answer();
      if (const auto* pulse = std::get_if<protocol::Pulse>(&answer)) {
        if (watch.on_pulse) watch.on_pulse(*pulse);
        continue;
      }
      if (watch.printed) drain_printed(watch.printed);
      if (const auto* built = std::get_if<protocol::Built>(&answer); built && build && guest_cache)
        guest_cache->after_build(build->program, built->origin);
      const auto* failed = std::get_if<protocol::Failed>(&answer);
      if (!failed) return answer;
      if (failed->spoiled) kill();
      throw failed->problem;
    }
  } catch (const protocol::Broken& broken) {
    if (watch.printed) drain_printed(watch.printed);
    throw lose(broken.what());
  }
}

void WorkerProcess::tell(const protocol::Question& question) {
  try {
    send(Socket::Control, question);
  } catch (const protocol::Broken& broken) {
    lose(broken.what());
  }
}

WorkerLost WorkerProcess::lose(const std::string& what) {
  if (killed_) return {WorkerLost::Cause::Killed, "was stopped"};
  const std::optional<int> status = child_->wait(Seconds(0.5));
  kill();
  drain_errors();
  if (!status) return {WorkerLost::Cause::Crashed, str::format("stopped making sense ({})", what)};
  if (WIFSIGNALED(*status) && WTERMSIG(*status) == SIGKILL) {
    return {WorkerLost::Cause::Killed, "was killed, perhaps by the system for want of memory"};
  }
  const std::lock_guard lock(errors_mutex_);
  return {WorkerLost::Cause::Crashed,
          describe_exit(*status) +
              (last_error_line_.empty() ? "" : " after writing \"" + last_error_line_ + "\"")};
}

void WorkerProcess::kill() {
  killed_ = true;
  child_->kill();
}

void WorkerProcess::stop() {
  tell(protocol::Stop{});
  for (const Time deadline = after(Seconds(10)); Clock::now() < deadline && !child_->wait(Seconds(0.05));) {
    drain_errors();
  }
  kill();
}

void WorkerProcess::drain_errors() {
  const std::lock_guard lock(errors_mutex_);
  const std::string written = read_pipe(error_pipe_);
  if (untaken_errors_.size() < 4 * pipe_bytes) untaken_errors_ += written;
  const std::string_view lines = str::trim(written);
  if (lines.empty()) return;
  log::debug(str::format("the driver wrote: {}", lines.substr(0, 2000)));
  last_error_line_ = lines.substr(lines.rfind('\n') + 1, 300);
}

std::string WorkerProcess::take_errors() {
  drain_errors();
  const std::lock_guard lock(errors_mutex_);
  return std::exchange(untaken_errors_, {});
}

void WorkerProcess::note_users_code(std::uint64_t job) {
  constexpr std::uint64_t several = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t earlier = 0;
  if (!users_job_.compare_exchange_strong(earlier, job) && earlier != job) users_job_ = several;
}

void WorkerProcess::send(Socket socket, const protocol::Question& question) {
  std::unique_lock lock(control_mutex_, std::defer_lock);
  if (socket == Socket::Control) lock.lock();
  channels_[static_cast<std::size_t>(socket)].send(question, is_guest_);
}

// False if the watch runs out first.
bool WorkerProcess::await_message(protocol::Channel& channel, const Watch& watch) {
  const Time deadline = after(watch.limit + protocol::pulse_interval);
  while (!(watch.give_up && watch.give_up()) && Clock::now() < watch.deadline.value_or(Time::max())) {
    std::array<pollfd, 3> waits{{{channel.descriptor(), POLLIN},
                                 {error_pipe_.get(), POLLIN},
                                 {watch.printed ? printf_pipe_.get() : -1, POLLIN}}};
    ::poll(waits.data(), waits.size(), watch_interval_ms);
    if (waits[0].revents != 0) return true;
    if (waits[1].revents != 0) drain_errors();
    if (waits[2].revents != 0) drain_printed(watch.printed);
    // A compiler that the driver started can hold the socket open after the worker's death.
    if (!alive()) throw protocol::Broken("closed");
    if (Clock::now() > deadline) break;
  }
  return false;
}

void WorkerProcess::drain_printed(std::string* printed) {
  // With large pages a pipe holds more than one read's worth.
  for (int reads = 0; reads < 16; ++reads) {
    const std::string bytes = read_pipe(printf_pipe_);
    printed->append(bytes, 0, most_printed_bytes - printed->size());
    if (bytes.size() < pipe_bytes) return;
  }
}

}  // namespace clserve
