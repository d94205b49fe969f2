// The worker as a process.
#pragma once

#include <chrono>
#include <functional>

#include <future>
#include <thread>
#include "model/sandbox.hpp"
#include "system/descriptor.hpp"

namespace clserve {

// Must come before any other thread, which inherits it. Not for a worker that only lists devices: NVIDIA's
// driver makes its device nodes on first use, through a setuid helper.
void forbid_new_privileges();

// Limits the harm that a kernel gone wrong can do, and ties the process's life to the control socket.
void prepare_worker_process(const char* name, const Confinement& confinement);

// Runs `work` in a copy of this process, at a low priority, for at most `limit` and no longer than this
// lives.
class BackgroundCopy {
 public:
  BackgroundCopy(const std::function<void()>& work, std::chrono::seconds limit);
  BackgroundCopy(const BackgroundCopy&) = delete;
  BackgroundCopy& operator=(const BackgroundCopy&) = delete;
  ~BackgroundCopy();

  // Also true if there could be none.
  bool has_ended(bool wait);

 private:
  pid_t pid_ = 0;
  // The sandbox allows no signal to another process. The copy dies with the thread that made it instead.
  std::promise<void> dismissed_;
  std::thread parent_;
};

// While this lives, what kernels print goes to the daemon.
class PrintCapture {
 public:
  PrintCapture();
  PrintCapture(const PrintCapture&) = delete;
  PrintCapture& operator=(const PrintCapture&) = delete;
  ~PrintCapture();

 private:
  Descriptor usual_output_;
};

}  // namespace clserve
