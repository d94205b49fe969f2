#pragma once

#include <array>
#include <atomic>
#include <functional>

#include "jobs/supervision/child.hpp"
#include "jobs/supervision/described_programs.hpp"
#include "jobs/supervision/driver.hpp"
#include "jobs/supervision/guest_cache.hpp"
#include "jobs/supervision/scratch.hpp"
#include "protocol/channel.hpp"

namespace clserve {

// A question will get no answer, and the worker is dead. what() completes "The worker ...".
struct WorkerLost : std::runtime_error {
  enum class Cause {
    Crashed,  // by itself
    Killed,   // from outside, or for another question's sake
    Silent,   // past this question's deadline
  };
  WorkerLost(Cause why, const std::string& how) : std::runtime_error(how), cause(why) {}
  Cause cause;
};

// How a question's answer is awaited.
struct Watch {
  Seconds limit{};                // on silence
  std::function<bool()> give_up;  // asked many times a second
  std::function<void(const protocol::Pulse&)> on_pulse;
  std::string* printed = nullptr;  // receives what the kernel prints
  std::optional<Time> deadline;    // which no pulse renews
};

// The daemon's end of one worker. Each socket takes one question at a time; all else is thread-safe.
class WorkerProcess {
 public:
  enum class Socket { Control, Run, Build };

  WorkerProcess(const Driver& driver, const std::string& cache_dir, bool confined = false);

  ~WorkerProcess();

  // Throws WorkerLost, or the problem that the worker answers with.
  protocol::Answer ask(Socket socket, const protocol::Question& question, const Watch& watch);

  // The answer, which must be an `Expected`.
  template <class Expected>
  Expected expect(protocol::Answer answer) {
    if (!std::holds_alternative<Expected>(answer)) throw lose("an answer to another question");
    return std::get<Expected>(std::move(answer));
  }

  // For what has no answer, on the control socket.
  void tell(const protocol::Question& question);

  // Kills the worker for `what` it sent, and says how it ended.
  WorkerLost lose(const std::string& what);
  void kill();
  // Lets it save its programs and exit.
  void stop();
  bool alive() { return !killed_ && !child_->wait(); }
  std::uint64_t builds() const { return builds_; }
  const Scratch& scratch() const { return scratch_; }
  // Logs what the driver wrote to standard error, which must never fill its pipe.
  void drain_errors();
  // What it wrote there since the last call, up to a limit.
  std::string take_errors();

  // Users' code can damage a worker, so it matters whose has been in it. Jobs are numbered from 1.
  void note_users_code(std::uint64_t job);
  bool ran_users_code_besides(std::uint64_t job) const { return users_job_ != 0 && users_job_ != job; }

  DescribedPrograms described;
  std::optional<GuestCache> guest_cache;  // set before its first question

 private:
  void send(Socket socket, const protocol::Question& question);
  bool await_message(protocol::Channel& channel, const Watch& watch);
  void drain_printed(std::string* printed);

  Scratch scratch_;
  std::vector<protocol::Channel> channels_;
  Descriptor printf_pipe_;
  Descriptor error_pipe_;
  std::optional<Child> child_;
  bool is_guest_ = false;
  std::atomic<bool> killed_ = false;
  std::atomic<std::uint64_t> users_job_ = 0;
  std::atomic<std::uint64_t> builds_ = 0;
  std::mutex control_mutex_;
  std::mutex errors_mutex_;
  std::string last_error_line_;
  std::string untaken_errors_;
};

}  // namespace clserve
