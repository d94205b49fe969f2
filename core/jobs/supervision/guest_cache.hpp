#pragma once

#include <list>
#include <map>
#include <mutex>

#include "model/programs/program_folder.hpp"
#include "model/sandbox.hpp"
#include "system/descriptor.hpp"

namespace clserve {

// Carries built programs between the cache on disk, which a guest cannot open, and a folder in its scratch.
// A guest gets only those that it is asked to build, and can save no others. Nothing that it saves is ever
// loaded as one of clserve's own kernels by another kind of worker. Safe for any thread.
class GuestCache {
 public:
  // Before the guest starts. `cache_dir` and `scratch` are the folders that hold the two.
  GuestCache(const std::string& cache_dir, const std::string& scratch, DeviceFacts device,
             const std::vector<Layer>& layers);
  ~GuestCache() { collect(); }

  // Before any user's code has run: keeps the programs of its start-up check. They serve only a guest with
  // the same layers, since they are the proof that the compiler works under those.
  void keep_startup_programs();

  void before_build(const Program& program);
  void after_build(const Program& program, ProgramOrigin origin);
  // Moves what the guest has saved into the cache.
  void collect();
  // None of the programs that are built by now will be moved into the cache.
  void forget();

 private:
  struct Awaited {
    std::string name;
    std::string identity;
    std::string key;  // its identity in the cache
  };

  Awaited describe(const Program& program) const;
  void put(const std::string& name, std::string_view content) const;
  std::optional<std::string> take(const std::string& name) const;

  const DeviceFacts device_;
  const ProgramFolder cache_;
  const std::string path_;
  Descriptor folder_;  // the guest can put a link in the path's place
  std::string startup_key_;
  std::map<std::string, std::string> startup_files_;
  std::mutex mutex_;
  std::list<Awaited> awaited_;  // the newest first
};

}  // namespace clserve
