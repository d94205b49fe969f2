// A device that runs nothing. It finds signatures in a source, and checks that each plan could be run.
#pragma once

#include "ops/session.hpp"
#include "ops/tuning.hpp"

namespace clserve::fuzz {

// A CPU, a desktop GPU, or an old phone's GPU without 64-bit types or signatures.
DeviceFacts pretend_facts(std::size_t choice);

// A source that starts with #error fails, and one with #warning warns. The rest of it is then the log.
ProgramInfo pretend_build(const Program& program, const DeviceFacts& device);
PlanReport pretend_run(const Plan& plan, const DeviceFacts& device);

// Cancels a job that asks for much, as a sweep or a huge generated array would.
class PretendSession final : public Session {
 public:
  PretendSession(DeviceFacts device, Budget& budget) : device_(std::move(device)), budget_(budget) {}

  const DeviceFacts& device() const override { return device_; }
  Budget& budget() override { return budget_; }
  Tuning& tuning() override { return tuning_; }
  ProgramInfo build(const Program& program) override;
  PlanReport run(const Plan& plan) override;
  void expect_progress(double from, double to) override;
  void hold(const std::function<void()>& work) override { work(); }
  std::pair<std::uint32_t, std::uint32_t> launches_in_flight() const override { return {}; }
  void note_progress(double /*fraction*/) override {}
  void record(const Stage& /*stage*/) override {}
  void record(const Input& input) override { inputs.push_back(input); }
  void name_kernel(const std::string& /*name*/) override {}
  void warn(std::string /*sentence*/) override {}
  void check_cancelled() const override;

  std::vector<Input> inputs;

 private:
  DeviceFacts device_;
  Budget& budget_;
  Tuning tuning_{"", device_};
  int calls_ = 0;
};

}  // namespace clserve::fuzz
