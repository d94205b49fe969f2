// The worker as a process.
#pragma once

#include "system/descriptor.hpp"

namespace clserve {

// Limits the harm that a kernel gone wrong can do, and ties the process's life to the control socket.
void prepare_worker_process();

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
