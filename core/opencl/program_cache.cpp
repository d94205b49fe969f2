#include "opencl/program_cache.hpp"

#include <algorithm>
#include <utility>

#include "model/problem.hpp"
#include "system/clock.hpp"

namespace clserve::cl {
namespace {

constexpr std::size_t most_programs = 256;
constexpr std::size_t recent_programs = 16;
constexpr std::size_t most_on_trial = 16;            // so that a tune leaves the others in place
constexpr std::size_t most_program_text = 32 << 20;  // sources and logs together

}  // namespace

ProgramCache::Shared ProgramCache::find(const Program& program) {
  const std::lock_guard lock(mutex_);
  // The options go first: built-ins differ in little else.
  const auto found = std::find_if(entries_.begin(), entries_.end(), [&](const Entry& entry) {
    return entry.program.options == program.options && entry.program == program;
  });
  if (found == entries_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, found);
  return found->executable;
}

void ProgramCache::count_run(const Shared& executable) {
  const std::lock_guard lock(mutex_);
  for (Entry& entry : entries_) {
    if (entry.executable != executable) continue;
    if (std::exchange(entry.has_run, true)) ++entry.listing.hits;
    return;
  }
}

ProgramCache::Obtained ProgramCache::obtain(const Program& program, bool from_source) {
  if (Shared found = from_source ? nullptr : find(program)) return {found, ProgramOrigin::Memory};

  release_retired();  // later, one that came from the same binary would take this one's files with it
  const Time start = Clock::now();
  const std::string identity = program_identity(device_.facts, program);
  Shared executable = from_source || program.single_use ? nullptr : load(program, identity);
  const ProgramOrigin origin = executable ? ProgramOrigin::Disk : ProgramOrigin::Built;
  // NVIDIA's own cache forgets a build's warnings, which a user wants to see.
  const bool cold = from_source || program.from_user;
  if (!executable) executable = share(Executable::compile(device_, program, cold));

  CachedProgram listing{.id = program_id(identity),
                        .options = program.options,
                        .from_user = program.from_user,
                        .origin = origin,
                        .build_us = microseconds(Clock::now() - start)};
  for (const KernelInfo& kernel : executable->info().kernels) {
    // PoCL calls a kernel `dot` `_cl_dot`, as it does the built-in function.
    listing.kernels.push_back(kernel.name.substr(kernel.name.starts_with("_cl_") ? 4 : 0));
  }
  insert({.program = program,
          .executable = executable,
          .listing = std::move(listing),
          .unsaved = origin == ProgramOrigin::Built && !program.on_trial && !program.single_use,
          .hidden = program.on_trial});
  return {executable, origin};
}

ProgramCache::Shared ProgramCache::share(Executable executable) {
  return {new Executable(std::move(executable)), [this](const Executable* unused) {
            const std::lock_guard lock(retired_mutex_);
            retired_.emplace_back(unused);
          }};
}

void ProgramCache::release_retired() {
  const std::lock_guard releasing(releasing_mutex_);
  std::unique_lock lock(retired_mutex_);
  const auto released = std::exchange(retired_, {});
  lock.unlock();
}

ProgramCache::Shared ProgramCache::load(const Program& program, std::string_view identity) {
  std::optional<StoredProgram> stored = folder_.load(identity);
  if (!stored) return nullptr;
  try {
    return share(Executable::load(device_, program, stored->binary, std::move(stored->info)));
  } catch (const Problem&) {
    return nullptr;  // the driver has changed without saying so, and the source will do
  }
}

void ProgramCache::insert(Entry entry) {
  const std::lock_guard lock(mutex_);
  entries_.push_front(std::move(entry));
  std::size_t count = 0;
  std::size_t on_trial = 0;
  std::size_t text = 0;
  for (auto next = std::next(entries_.begin()); next != entries_.end();) {
    const auto older = next++;
    text += older->program.source.size() + older->executable->info().build_log.size();
    const bool spent = older->program.on_trial && ++on_trial >= most_on_trial;
    if (spent || older->program == entries_.front().program || ++count >= most_programs ||
        text > most_program_text) {
      entries_.erase(older);
    }
  }
}

void ProgramCache::hide(const Shared& executable) {
  const std::lock_guard lock(mutex_);
  for (Entry& entry : entries_) entry.hidden |= entry.executable == executable;
}

std::vector<CachedProgram> ProgramCache::list() const {
  const std::lock_guard lock(mutex_);
  std::vector<CachedProgram> listed;
  for (const Entry& entry : entries_) {
    if (!entry.hidden) listed.push_back(entry.listing);
  }
  return listed;
}

void ProgramCache::drop(const Shared& executable) {
  const std::lock_guard lock(mutex_);
  entries_.remove_if([&](const Entry& entry) { return entry.executable == executable; });
}

void ProgramCache::clear() {
  const std::lock_guard lock(mutex_);
  entries_.clear();
}

std::optional<ProgramCache::Unsaved> ProgramCache::take_unsaved(Which which) {
  const std::lock_guard lock(mutex_);
  std::size_t rank = 0;
  for (Entry& entry : entries_) {
    if (which == Which::Recent && ++rank > recent_programs) break;
    if (!entry.unsaved) continue;
    if (!folder_.is_writable()) break;
    entry.unsaved = false;
    return Unsaved{program_identity(device_.facts, entry.program), entry.executable};
  }
  return std::nullopt;
}

void ProgramCache::save(const Unsaved& program) const {
  try {
    const StoredProgram stored{program.executable->info(), program.executable->binary()};
    if (!stored.binary.empty()) folder_.save(program.identity, stored);
  } catch (const Problem&) {  // NOLINT(bugprone-empty-catch): a driver need not give binaries
  }
}

void ProgramCache::save_all() {
  while (const auto program = take_unsaved(Which::All)) save(*program);
}

}  // namespace clserve::cl
