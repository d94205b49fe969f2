#pragma once

#include "jobs/supervision/worker_process.hpp"

namespace clserve {

// what() says why a worker did not start.
struct StartFailure : std::runtime_error {
  using std::runtime_error::runtime_error;
  bool worth_retrying = false;
  std::optional<Layer> missing;  // the system refused it
};

// Starts one kind of worker, again and again. A guest's first start settles which layers of the sandbox it
// gets: all that the system has and the driver works under. So nothing that a user's kernel does can cost a
// layer.
class Starter {
 public:
  struct Guest {
    DeviceFacts device;
    SandboxOptions options;
    std::string why_no_sandbox;  // empty if it is to have one
  };
  struct Started {
    std::shared_ptr<WorkerProcess> worker;
    std::vector<StartupStage> stages;
    std::optional<Sandbox> sandbox;  // a guest's
  };

  Starter(Driver driver, std::uint32_t index, std::string cache_dir, Seconds patience,
          std::optional<Guest> guest = {});

  bool is_guest() const { return guest_.has_value(); }
  Seconds patience() const { return patience_; }
  // If that is known without a start.
  std::optional<Sandbox> foreseen_sandbox() const;

  // Throws StartFailure.
  Started start(const std::function<bool()>& give_up);

 private:
  Started attempt(std::optional<Sandbox> sandbox, const Watch& watch) const;
  Started settle_sandbox(const Watch& watch) const;

  Driver driver_;
  std::uint32_t index_;
  std::string cache_dir_;
  Seconds patience_;
  std::optional<Guest> guest_;
  std::optional<Sandbox> settled_;
};

}  // namespace clserve
