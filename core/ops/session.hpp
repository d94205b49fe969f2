#pragma once

#include <functional>

#include "model/device.hpp"
#include "model/outcome.hpp"
#include "model/plan.hpp"

namespace clserve {

class Tuning;

// Judges a sanitized plan by what its driver writes to standard error.
class Inspector {
 public:
  virtual ~Inspector() = default;

  // The plan lasts until `end`.
  virtual void begin(const Plan& plan) = 0;
  // Is given what is new, many times a second. True once the rest of the run is not worth the wait.
  virtual bool read(std::string_view written) = 0;
  // Throws what was found.
  virtual void end() = 0;
};

// What an op may ask of its device. Other jobs run between calls. `build` and `run` throw a
// Problem on any failure; after one, the device can be used again.
class Session {
 public:
  virtual ~Session() = default;

  virtual const DeviceFacts& device() const = 0;
  virtual Budget& budget() = 0;
  virtual Tuning& tuning() = 0;

  virtual ProgramInfo build(const Program& program) = 0;
  // Builds what the plan needs first. The report's stages join the job's.
  virtual PlanReport run(const Plan& plan) = 0;

  // For the sanitized plans from now on.
  virtual void inspect_with(const std::shared_ptr<Inspector>& /*inspector*/) {}

  // Keeps the worker for `work` alone, as a Series needs; built-ins still pass between its plans. If the
  // worker is lost through no fault of the job's, `work` starts again. The text that it prints comes with its
  // last plan.
  virtual void hold(const std::function<void()>& work) = 0;
  // The launches of the latest plan of a Series that were under way when it failed: from the first up to the
  // second.
  virtual std::pair<std::uint32_t, std::uint32_t> launches_in_flight() const = 0;

  // The calls from now on make the job's progress go from `from` to `to`, both of 0 to 1.
  virtual void expect_progress(double from, double to) = 0;
  // How much of that is done.
  virtual void note_progress(double fraction) = 0;
  virtual void record(const Stage& stage) = 0;
  virtual void record(const Input& input) = 0;
  // The user's kernel that the job has turned out to run.
  virtual void name_kernel(const std::string& name) = 0;
  // A sentence for the job's `warnings`, on what is done as asked but may not be meant.
  virtual void warn(std::string sentence) = 0;
  // For long work on the host: throws if the job was cancelled, or is past its `seconds`.
  virtual void check_cancelled() const = 0;
};

// A request that has been checked and bound to a device, ready to run once.
struct Task {
  std::vector<Input> inputs;  // those known before it runs
  std::function<Outcome(Session&)> run;
};

}  // namespace clserve
