#include "jobs/supervision/described_programs.hpp"

#include <algorithm>

namespace clserve {

std::optional<ProgramInfo> DescribedPrograms::find(const Program& program) const {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(latest_, program, &std::pair<Program, ProgramInfo>::first);
  return found == latest_.end() ? std::nullopt : std::optional(found->second);
}

void DescribedPrograms::add(const Program& program, const ProgramInfo& info) {
  constexpr std::size_t most_programs = 16;
  constexpr std::size_t most_text = 64 << 10;
  constexpr std::size_t most_kernels = 64;
  if (program.source.size() + program.options.size() + info.build_log.size() > most_text ||
      info.kernels.size() > most_kernels)
    return;
  const std::lock_guard lock(mutex_);
  if (latest_.size() == most_programs) latest_.pop_back();
  latest_.emplace_front(program, info);
}

void DescribedPrograms::clear() {
  const std::lock_guard lock(mutex_);
  latest_.clear();
}

}  // namespace clserve
