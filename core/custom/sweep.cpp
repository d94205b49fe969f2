#include "custom/sweep.hpp"

#include <algorithm>

#include "custom/compiling/options.hpp"
#include "custom/compiling/overrides.hpp"
#include "formats/writer.hpp"
#include "system/str.hpp"

namespace clserve::user_kernel {
namespace {

constexpr std::uint64_t most_candidates = 1000;
constexpr std::uint64_t most_define_bytes = 4096;  // the report repeats them for each candidate
constexpr std::uint32_t default_timed_launches = 3;

std::uint64_t define_set_count(const Sweep& sweep) {
  Shape choices;
  for (const std::vector<Define>& alternatives : sweep.defines) choices.push_back(alternatives.size());
  return count_of(choices);
}

std::uint64_t candidate_count(const Sweep& sweep) {
  return count_of({define_set_count(sweep), std::max<std::uint64_t>(sweep.locals.size(), 1)});
}

Problem overridden(const Override& found, const Source& source) {
  return invalid("source", explain(found, source.lines, "the swept value"));
}

bool ends_the_job(const Problem& problem) {
  return problem.code == Code::Cancelled || problem.code == Code::ShuttingDown ||
         problem.code == Code::NoDevice;
}

// A candidate that was not checked to its end must not pass for one without a fault.
bool ends_sanitizing(const Problem& problem) {
  return problem.code == Code::KernelFault || problem.code == Code::TimedOut ||
         problem.code == Code::OutOfMemory || problem.field == "sanitize";
}

Problem wrong_outputs(const Verification& verification, std::string_view judge) {
  const Mismatch& first = verification.first_mismatches.at(0);
  std::string actual;
  std::string expected;
  append_json_number(actual, first.dtype, first.actual.data());
  append_json_number(expected, first.dtype, first.expected.data());
  return invalid(
      "args." + first.output,
      str::format("{} of {} elements differ from {}: {}[{}] is {}, not {}. If that is only rounding, "
                  "set the output's `rtol` or `atol`.",
                  verification.mismatches, verification.compared, judge, first.output, first.index, actual,
                  expected));
}

class Sweeper {
 public:
  Sweeper(Session& session, const KernelJob& job, const Sweep& sweep)
      : session_(session),
        job_(job),
        locals_(sweep.locals.empty() ? std::span(&job.kernel().launch.local, 1) : std::span(sweep.locals)),
        total_(static_cast<double>(candidate_count(sweep))),
        overrides_(find_overrides(job.source.text, define_set(sweep, 0))) {}

  void try_defines(const std::vector<Define>& defines) {
    std::optional<Variant> variant;
    session_.expect_progress(progress(0), progress(0));
    const std::optional<Problem> unusable = attempt([&] {
      check_not_overridden(defines);
      variant.emplace(session_, job_, defines);
    });
    for (const Sizes& local : locals_) {
      SweepReport::Candidate candidate{local.known, defines};
      candidate.error = variant ? attempt([&] { measure(*variant, local, candidate); }) : unusable;
      report_room_.resize(report_bytes_ += candidate.bytes());
      report_.candidates.push_back(std::move(candidate));
    }
  }

  Outcome finish() {
    const auto failed_like_first = [&](const SweepReport::Candidate& candidate) {
      return candidate.error && candidate.error->detail == first_failure_.detail;
    };
    if (!shown_ && std::ranges::all_of(report_.candidates, failed_like_first)) throw Problem(first_failure_);
    Outcome outcome = std::move(shown_).value_or(Outcome());
    if (!report_.best) {
      for (Output& output : outcome.outputs) output.store.clear();
    }
    outcome.report = std::move(report_);
    return outcome;
  }

 private:
  double progress(double ahead) const {
    return (static_cast<double>(report_.candidates.size()) + ahead) / total_;
  }

  // What `step` failed with, cut down so that a thousand of them stay small.
  template <class Step>
  std::optional<Problem> attempt(Step step) {
    session_.check_cancelled();
    try {
      step();
      return std::nullopt;
    } catch (const Problem& problem) {
      if (ends_the_job(problem) || (job_.kernel().sanitize && ends_sanitizing(problem))) throw;
      if (report_.candidates.empty()) first_failure_ = problem;
      Problem brief(problem.code, problem.detail, problem.field);
      brief.opencl_error = problem.opencl_error;
      return brief;
    }
  }

  void check_not_overridden(const std::vector<Define>& defines) {
    if (overrides_.empty()) return;
    try {
      session_.build({override_probe(job_.source.text, overrides_),
                      build_options(job_.kernel().options, defines), true});
    } catch (const Problem& problem) {
      if (problem.code != Code::BuildFailed) throw;
      if (const Override* found = first_reached(problem.build_log, overrides_))
        throw overridden(*found, job_.source);
    }
  }

  void measure(Variant& variant, const Sizes& local, SweepReport::Candidate& candidate) {
    candidate.local = variant.bind(local);
    session_.expect_progress(progress(0), progress(1));
    Outcome outcome = variant.run(job_.request.repeat.value_or(default_timed_launches));
    outcome.verification = variant.verify(outcome.outputs);
    if (!shown_) shown_ = outcome;
    check_outputs_of(variant, outcome);

    const double kernel_us = outcome.profile.value().median_us;
    candidate.kernel_us = kernel_us;
    candidate.gflops = outcome.profile.value().gflops;
    if (report_.best && report_.candidates[*report_.best].kernel_us <= kernel_us) return;
    report_.best = report_.candidates.size();
    shown_ = std::move(outcome);
  }

  void check_outputs_of(Variant& variant, const Outcome& outcome) {
    if (outcome.unmet) throw Problem(*outcome.unmet);
    if (variant.wrote_nothing(outcome.outputs)) {
      throw invalid("sweep", "This candidate wrote nothing to its outputs, so it cannot be best.");
    }
    if (outcome.verification) {
      if (outcome.verification->mismatches > 0)
        throw wrong_outputs(*outcome.verification, "what is expected");
    } else if (first_outputs_.empty()) {
      first_outputs_ = outcome.outputs;
    } else if (const Verification agreement = variant.compare_with(outcome.outputs, first_outputs_);
               agreement.mismatches > 0) {
      throw wrong_outputs(agreement, "the first candidate that ran");
    }
  }

  Session& session_;
  const KernelJob& job_;
  const std::span<const Sizes> locals_;
  const double total_;
  const std::vector<Override> overrides_;
  SweepReport report_;
  std::uint64_t report_bytes_ = 0;
  Budget::Lease report_room_{session_.budget()};
  Problem first_failure_;
  std::vector<Output> first_outputs_;  // what the others must agree with, if nothing is expected
  std::optional<Outcome> shown_;       // the best so far, or else the first that ran
};

}  // namespace

void check_sweep(const Sweep& sweep, const Sizes& local) {
  if (!sweep.locals.empty() && local.is_given()) {
    throw invalid("local",
                  "`local` and `sweep.local` both set the work-group size. Leave out one of the two.");
  }
  const std::uint64_t count = candidate_count(sweep);
  if (count > most_candidates) {
    throw invalid("sweep",
                  str::format("`sweep` has {} combinations, but may have at most {}. List fewer values.",
                              count, most_candidates));
  }
  std::uint64_t define_bytes = 0;  // of the longest set
  for (const std::vector<Define>& alternatives : sweep.defines) {
    std::size_t longest = 0;
    for (const Define& define : alternatives) longest = std::max(longest, build_options({}, {define}).size());
    define_bytes += longest;
  }
  if (define_bytes > most_define_bytes) {
    throw invalid("sweep.defines",
                  str::format("A candidate's defines take {} bytes, but may take at most {}. "
                              "Move long values into the source.",
                              define_bytes, most_define_bytes));
  }
}

void check_swept_source(const Sweep& sweep, const Source& source) {
  for (const Override& found : find_overrides(source.text, define_set(sweep, 0))) {
    if (!found.conditional) throw overridden(found, source);
  }
}

std::vector<Define> define_set(const Sweep& sweep, std::uint64_t index) {
  std::vector<Define> set(sweep.defines.size());
  for (std::size_t name = set.size(); name-- > 0;) {
    const std::vector<Define>& alternatives = sweep.defines[name];
    set[name] = alternatives[index % alternatives.size()];
    index /= alternatives.size();
  }
  return set;
}

Outcome run_sweep(Session& session, const KernelJob& job) {
  const Sweep& sweep = job.kernel().sweep.value();
  Sweeper sweeper(session, job, sweep);
  for (std::uint64_t i = 0; i < define_set_count(sweep); ++i) sweeper.try_defines(define_set(sweep, i));
  return sweeper.finish();
}

}  // namespace clserve::user_kernel
