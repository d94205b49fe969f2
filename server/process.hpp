// The daemon as a process.
#pragma once

#include <atomic>
#include <csignal>
#include <cstdint>
#include <functional>
#include <future>
#include <memory>
#include <string>

namespace clserve {

// Undoes what a careless parent may have left: closed standard streams, and children that cannot be
// waited for. Must come before anything is opened.
void prepare_daemon_process();

// Tells this run of the daemon from every other.
const std::string& instance_id();

// As far as the system allows. Gives the new limit.
std::uint64_t raise_descriptor_limit();

// The first SIGTERM or SIGINT asks for a clean stop; the second ends the process at once. SIGHUP ends
// nothing.
class Signals {
 public:
  // Must come before any other thread, which inherits the blocking.
  Signals();

  // `on_hangup` runs on the signals' thread, which may outlive everything else.
  void begin_serving(std::function<void()> on_hangup);
  void wait_for_stop() const { asked_.wait(); }

 private:
  struct Shared {
    int await_stop_signal(const sigset_t& signals) const;

    std::atomic<bool> serving = false;
    std::function<void()> on_hangup;  // once serving
    std::promise<void> asked;
  };
  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
  std::future<void> asked_ = shared_->asked.get_future();
};

}  // namespace clserve
