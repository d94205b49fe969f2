#pragma once

#include "jobs/devices/device.hpp"
#include "jobs/devices/device_lease.hpp"
#include "jobs/job.hpp"
#include "jobs/running/blame.hpp"
#include "ops/session.hpp"

namespace clserve {

// One job's dealings with its device: builds, deadlines, and a second try on a new worker.
class JobSession final : public Session {
 public:
  struct Terms {
    Seconds timeout{};
    bool rebuild = false;
    std::uint64_t memory_beside_budget = 0;  // what the machine has left for a device's buffers
    bool users_code = false;
    std::optional<Seconds> time_limit;               // of the whole job, from when it leaves the queue
    std::vector<std::weak_ptr<const Block>> stored;  // the stored arrays that it reads
  };

  // Takes the job's place in the device's queue.
  JobSession(Device& device, Job& job, Budget& budget, const std::atomic<bool>& stopping, Terms terms);

  // What the last plan printed, if it failed.
  std::string take_printed() { return std::exchange(printed_, {}); }

  const DeviceFacts& device() const override { return device_.facts; }
  Budget& budget() override { return budget_; }
  Tuning& tuning() override { return device_.tuning; }
  ProgramInfo build(const Program& program) override;
  PlanReport run(const Plan& plan) override;
  void inspect_with(const std::shared_ptr<Inspector>& inspector) override { inspector_ = inspector; }
  void hold(const std::function<void()>& work) override;
  std::pair<std::uint32_t, std::uint32_t> launches_in_flight() const override { return in_flight_; }
  void expect_progress(double from, double to) override;
  void note_progress(double fraction) override;
  void record(const Stage& stage) override { job_.record(stage); }
  void record(const Input& input) override;
  void name_kernel(const std::string& name) override { job_.name_kernel(name); }
  void warn(std::string sentence) override { job_.warn(std::move(sentence)); }
  void check_cancelled() const override;

 private:
  template <class Step>
  auto surviving_others_faults(Step step);
  Circumstances circumstances() const;
  void check_stored_files() const;

  ProgramInfo compile(const Program& program, bool from_source);
  Problem with_blame(Problem problem, const Program& program) const;
  bool due_for_rebuild(const Program& program);
  void abandon_series();
  protocol::Ran run_some_passes(protocol::Run run);
  protocol::Answer ask_to_run(const protocol::Question& question);
  Budget::Lease room_for_buffers(const Plan& plan);
  protocol::Answer ask(const protocol::Question& question, Activity activity, Watch watch = {});
  protocol::Answer ask_inspected(const protocol::Question& question, Watch watch);
  void note_origin(ProgramOrigin origin);
  bool is_overdue() const { return deadline_ && Clock::now() > *deadline_; }

  Device& device_;
  Job& job_;
  Budget& budget_;
  const Terms terms_;
  DeviceLease lease_;
  Activity activity_;  // of the latest question

  std::vector<Program> rebuilt_;
  std::optional<std::pair<double, double>> progress_span_;
  std::string printed_;
  std::optional<Time> deadline_;
  std::pair<std::uint32_t, std::uint32_t> in_flight_;
  Budget::Lease held_room_;
  std::shared_ptr<Inspector> inspector_;
};

}  // namespace clserve
