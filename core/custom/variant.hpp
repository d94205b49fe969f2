#pragma once

#include "custom/steps/check.hpp"
#include "model/requests/request.hpp"

namespace clserve::user_kernel {

// A request whose source has been joined with its headers.
struct KernelJob {
  Request request;
  std::shared_ptr<const Source> joined;
  const Source& source = *joined;

  // NOLINTNEXTLINE(bugprone-unchecked-optional-access)
  const KernelRequest& kernel() const { return request.kernel.value(); }
};

// A job under one set of defines: built, and ready to be bound at any work-group size and run.
class Variant {
 public:
  Variant(Session& session, const KernelJob& job, std::vector<Define> defines);

  // Checks all that can be before a launch. Gives the work-group size of a job without steps.
  Extent bind(const Sizes& local);
  Outcome run(std::uint32_t repeat);
  // Once it is bound: what `run` would give, without content.
  std::vector<Output> dry_run();
  // Whether a kernel takes it.
  bool passes(const ArgumentSpec& argument) const;

  // Against `expect` or `reference`; nothing if the request has neither.
  std::optional<Verification> verify(const std::vector<Output>& outputs);
  // Against outputs of the same names, where there is one, within each argument's tolerance.
  Verification compare_with(const std::vector<Output>& outputs, const std::vector<Output>& expected) const;
  // Whether the run that gave these outputs left all of them alone.
  bool wrote_nothing(const std::vector<Output>& outputs);

 private:
  Binding& binding() { return binding_.value(); }  // NOLINT(bugprone-unchecked-optional-access)
  void record_inputs();
  void expect(const ArgumentSpec& output);
  Outcome run(const RunOptions& options);
  bool are_as_they_started(const std::vector<Output>& outputs, bool over_ones);
  Geometry reference_geometry(const Call& reference);
  void run_reference(const Call& reference);

  Session& session_;
  const Request& request_;
  const KernelRequest& kernel_;
  Built built_;
  std::optional<Binding> binding_;
  CheckedSteps checked_;  // of a job with steps
  Geometry geometry_;     // and of one without
  Launch launch_;
  std::optional<double> flops_;
  std::vector<Output> expected_;
  Geometry expected_at_;  // the kernel's sizes when the reference last ran
};

}  // namespace clserve::user_kernel
