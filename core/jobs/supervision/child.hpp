#pragma once

#include <sys/types.h>

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "system/clock.hpp"
#include "system/descriptor.hpp"

namespace clserve {

// This binary, running as a worker. It is killed, with whatever it started, when this is destroyed.
class Child {
 public:
  // `descriptors`, by the numbers that they have in the child. Its input and output are /dev/null.
  Child(const std::vector<std::string>& environment, const std::map<int, Descriptor>& descriptors);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  void kill();
  // Its wait status, if it ends within `patience`.
  std::optional<int> wait(Seconds patience = {});

 private:
  pid_t pid_ = 0;
  std::mutex mutex_;
  std::optional<int> status_;
};

// "was ended by signal 11 (Segmentation fault)"
std::string describe_exit(int wait_status);

}  // namespace clserve
