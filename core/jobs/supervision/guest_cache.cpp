#include "jobs/supervision/guest_cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <utility>
#include "system/files.hpp"

#include "system/str.hpp"

namespace clserve {
namespace {

// A guest holds no more than this in memory, and so will not save the rest.
constexpr std::size_t most_awaited = 256;
constexpr std::size_t most_awaited_bytes = 64 << 20;

}  // namespace

GuestCache::GuestCache(const std::string& cache_dir, const std::string& scratch, DeviceFacts device,
                       const std::vector<Layer>& layers)
    : device_(std::move(device)),
      cache_(cache_dir + "/programs"),
      path_(scratch + "/programs"),
      startup_key_(program_identity(device_, {}) + "start-up under ") {
  ::mkdir(path_.c_str(), 0700);
  folder_ = Descriptor(::open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  for (const Layer layer : layers) startup_key_ += name_of(layer);
  // Each is kept whole, as a program whose log is its file's name.
  for (int number = 0; auto kept = cache_.load(startup_key_ + std::to_string(number)); ++number) {
    put(kept->info.build_log, kept->binary);
    startup_files_[kept->info.build_log] = std::move(kept->binary);
  }
}

void GuestCache::keep_startup_programs() {
  std::map<std::string, std::string> files;
  for (const std::string& path : list_folder(path_)) {
    const std::string name = path.substr(path_.size() + 1);
    if (auto content = take(name)) files[name] = std::move(*content);
  }
  if (files == std::exchange(startup_files_, {})) return;
  int number = 0;
  for (auto& [name, content] : files)
    cache_.save(startup_key_ + std::to_string(number++), {{.build_log = name}, std::move(content)});
}

void GuestCache::before_build(const Program& program) {
  collect();
  const Awaited wanted = describe(program);
  std::optional<StoredProgram> stored = cache_.load(wanted.identity);
  if (!stored && wanted.key != wanted.identity) stored = cache_.load(wanted.key);
  if (stored) put(wanted.name, encode_program_file(wanted.identity, *stored));
}

void GuestCache::after_build(const Program& program, ProgramOrigin origin) {
  Awaited built = describe(program);
  const std::lock_guard lock(mutex_);
  ::unlinkat(folder_.get(), built.name.c_str(), 0);
  if (origin != ProgramOrigin::Built || program.on_trial || program.single_use) return;
  std::erase_if(awaited_, [&](const Awaited& earlier) { return earlier.name == built.name; });
  awaited_.push_front(std::move(built));
  std::size_t count = 0;
  std::size_t bytes = 0;
  std::erase_if(awaited_, [&](const Awaited& each) {
    bytes += each.identity.size();
    return ++count > most_awaited || bytes > most_awaited_bytes;
  });
}

void GuestCache::collect() {
  const std::lock_guard lock(mutex_);
  std::erase_if(awaited_, [&](const Awaited& awaited) {
    const std::optional<std::string> file = take(awaited.name);
    if (const auto stored = file ? decode_program_file(awaited.identity, *file) : std::nullopt)
      cache_.save(awaited.key, *stored);
    return file.has_value();
  });
}

void GuestCache::forget() {
  const std::lock_guard lock(mutex_);
  for (const Awaited& awaited : std::exchange(awaited_, {}))
    ::unlinkat(folder_.get(), awaited.name.c_str(), 0);
}

GuestCache::Awaited GuestCache::describe(const Program& program) const {
  const std::string identity = program_identity(device_, program);
  return {program_id(identity) + ".bin", identity, program.from_user ? identity : identity + "by a guest"};
}

// A part of a file fails its checksum, which only costs a build.
void GuestCache::put(const std::string& name, std::string_view content) const {
  const Descriptor file(::openat(folder_.get(), name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (file) write_all(file.get(), content);
}

// It may be a link, a pipe, or endless.
std::optional<std::string> GuestCache::take(const std::string& name) const {
  const Descriptor file(
      ::openat(folder_.get(), name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) != 0) return std::nullopt;
  ::unlinkat(folder_.get(), name.c_str(), 0);
  const auto size = static_cast<std::uint64_t>(status.st_size);
  std::string content(S_ISREG(status.st_mode) && size <= ProgramFolder::default_limit ? size : 0, '\0');
  content.resize(std::max<ssize_t>(::read(file.get(), content.data(), content.size()), 0));
  return content;
}

}  // namespace clserve
