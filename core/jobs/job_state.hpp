#pragma once

#include <chrono>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/outcome.hpp"
#include "model/problem.hpp"
#include "model/programs/program.hpp"
#include "model/requests/request.hpp"
#include "model/stage.hpp"

namespace clserve {

enum class JobStatus { Queued, Running, Done, Failed, Cancelled };

constexpr std::string_view name_of(JobStatus status) {
  return std::array{"queued", "running", "done", "failed", "cancelled"}[static_cast<std::size_t>(status)];
}

inline constexpr std::array job_statuses{JobStatus::Queued, JobStatus::Running, JobStatus::Done,
                                         JobStatus::Failed, JobStatus::Cancelled};

// All that is known of a job at one moment.
struct JobState {
  std::string id;
  std::string op;
  std::string label;
  std::uint64_t caller = 0;                  // the token that may fetch it without being admin's
  std::shared_ptr<const Contract> contract;  // of a function
  bool is_trial = false;
  std::vector<Expression> expressions;
  std::string kernel;  // a user's, once its name is known
  JobStatus status = JobStatus::Queued;
  std::uint32_t device = 0;
  std::string device_name;
  std::chrono::system_clock::time_point created;
  std::uint64_t inline_limit = 0;
  std::optional<double> progress;
  std::vector<Input> inputs;
  std::set<std::string> reads;   // stored arrays
  std::set<std::string> writes;  // those that it is to store; once it has ended, those that it has stored
  std::vector<std::string> warnings;
  std::vector<std::string> public_warnings;  // those of them that are about a call's own inputs

  Time arrived;               // stages count from here
  Clock::duration total{};    // once it has ended
  std::vector<Stage> stages;  // in order; one of each name, which adds up all of its kind
  std::optional<ProgramOrigin> program;
  std::optional<double> peak_gbs;  // the device's, if measured

  std::shared_ptr<const Outcome> outcome;  // if done; or, without outputs, if `strict` failed it
  bool evicted = false;                    // outputs or long texts were dropped for memory
  std::optional<Problem> error;            // if failed or cancelled
  std::string printed_before_failing;
  bool is_redacted = false;

  bool ended() const { return status != JobStatus::Queued && status != JobStatus::Running; }
};

}  // namespace clserve
