#pragma once

#include "jobs/device.hpp"
#include "jobs/job.hpp"
#include "ops/session.hpp"

namespace clserve {

// One job's dealings with its device: turns, builds, deadlines, and a second try on a new worker.
class JobSession final : public Session {
 public:
  struct Terms {
    Seconds timeout{};
    bool rebuild = false;
    std::uint64_t memory_beside_budget = 0;  // what the machine has left for a device's buffers
  };

  // Takes the job's place in the device's queue.
  JobSession(Device& device, Job& job, Budget& budget, const std::atomic<bool>& stopping, Terms terms);
  ~JobSession() override;

  // Waits for the job's first turn.
  void begin();
  // What the last plan printed, if it failed.
  std::string take_printed() { return std::exchange(printed_, {}); }

  const DeviceFacts& device() const override { return device_.facts; }
  Budget& budget() override { return budget_; }
  Tuning& tuning() override { return device_.tuning; }
  ProgramInfo build(const Program& program) override;
  PlanReport run(const Plan& plan) override;
  void expect_progress(double from, double to) override;
  void record(const Stage& stage) override { job_.record(stage); }
  void record(const Input& input) override;
  void name_kernel(const std::string& name) override { job_.name_kernel(name); }
  void warn(std::string sentence) override { job_.warn(std::move(sentence)); }
  void check_cancelled() const override;

 private:
  using Socket = WorkerProcess::Socket;

  template <class Step>
  auto surviving_others_faults(Step step);
  bool is_to_blame(const WorkerLost& lost) const;
  Problem explain(const WorkerLost& lost) const;

  void await_turn(std::optional<Line::Place>& place, Line& line, Line::At at);
  void take_run_turn();
  ProgramInfo compile(const Program& program, bool from_source);
  bool due_for_rebuild(const Program& program);
  PlanReport run_built(const Plan& plan);
  Budget::Lease room_for_buffers(const Plan& plan);
  protocol::Answer ask(Socket socket, const protocol::Question& question, bool users_code, Watch watch = {});
  void note_origin(ProgramOrigin origin);
  void note_progress(double fraction);

  Device& device_;
  Job& job_;
  Budget& budget_;
  const std::atomic<bool>& stopping_;
  const Terms terms_;

  bool begun_ = false;
  std::optional<Line::Place> run_place_;
  std::optional<Line::Place> build_place_;
  Line::At next_place_ = Line::At::Back;
  bool alone_ = false;  // holds both turns, so whatever goes wrong is its own doing

  // The latest question.
  std::shared_ptr<WorkerProcess> worker_;
  Socket socket_ = Socket::Run;
  bool users_code_ = false;

  std::vector<Program> rebuilt_;
  std::optional<std::pair<double, double>> progress_span_;
  std::string printed_;
};

}  // namespace clserve
