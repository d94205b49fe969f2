#pragma once

#include "ops/computation.hpp"
#include "ops/execute.hpp"

namespace clserve {

// Runs a computation's passes on the device, and adds up what they took.
class DeviceRunner {
 public:
  struct Options {
    std::optional<std::uint64_t> local;
    std::uint32_t repeat = 0;
    bool verify = false;
    bool is_whole_job = true;  // so that its progress is the job's
    // The Resident buffer for the only output. If a kernel could write it there, the output has no block.
    std::optional<std::uint32_t> into;
  };

  DeviceRunner(Options options, Session& session) : options_(options), session_(session) {}

  std::vector<Output> compute(const Computation& computation, bool keep = true);

  const Execution& total() const { return total_; }
  const Verification& verification() const { return verification_; }

 private:
  BlockPtr run(const Pass& pass, const Purpose& purpose);
  void add_times(const Execution& execution);

  const Options options_;
  Session& session_;
  Execution total_{.profile = {.global = {0}}};
  Verification verification_;
};

// The only output, without the device: a simulator is slow, and gets some statistics wrong.
Array compute_on_host(const Computation& computation, Session& session);

}  // namespace clserve
