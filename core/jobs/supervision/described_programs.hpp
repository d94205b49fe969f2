#pragma once

#include <deque>
#include <mutex>

#include "model/programs/program.hpp"

namespace clserve {

// What a worker has said of its latest small programs, so that a job that comes again need not ask.
class DescribedPrograms {
 public:
  std::optional<ProgramInfo> find(const Program& program) const;
  void add(const Program& program, const ProgramInfo& info);
  void clear();

 private:
  mutable std::mutex mutex_;
  std::deque<std::pair<Program, ProgramInfo>> latest_;
};

}  // namespace clserve
