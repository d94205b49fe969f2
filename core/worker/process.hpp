// The worker as a process.
#pragma once

#include <chrono>
#include <functional>

#include "system/descriptor.hpp"

namespace clserve {

// Must come before any other thread, which inherits it. Not for a worker that only lists devices: NVIDIA's
// driver makes its device nodes on first use, through a setuid helper.
void forbid_new_privileges();

// Limits the harm that a kernel gone wrong can do, and ties the process's life to the control socket.
void prepare_worker_process(const char* name);

// Runs `work` in a copy of this process, at a low priority, for at most `limit` and no longer than the
// calling thread lives. Gives its id, or 0 if there can be none.
pid_t fork_into_background(const std::function<void()>& work, std::chrono::seconds limit);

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
