#pragma once

#include "custom/compile.hpp"
#include "custom/launch.hpp"

namespace clserve::user_kernel {

// A request's kernel under one set of defines: built, bound, and ready to launch at any work-group size.
class Variant {
 public:
  Variant(Session& session, const Request& request, const std::vector<Define>& defines);

  void record_inputs() const;
  Geometry geometry(const Extent& local) const;
  Outcome launch(const Geometry& geometry, std::uint32_t repeat) const;

  // Against `expect` or `reference`; nothing if the request has neither.
  std::optional<Verification> verify(const std::vector<Output>& outputs, const Geometry& geometry);
  // Against outputs of the same names, where there is one, within each argument's tolerance.
  Verification compare_with(const std::vector<Output>& outputs, const std::vector<Output>& expected) const;
  // Whether the launch that gave these outputs left all of them alone.
  bool wrote_nothing(const std::vector<Output>& outputs, const Geometry& geometry) const;

 private:
  Extent requested_global() const;
  Geometry reference_geometry(const KernelInfo& reference, const Geometry& geometry) const;
  void run_reference(const Signature& reference, const Geometry& geometry);

  Session& session_;
  const Request& request_;
  const KernelRequest& kernel_;
  Compiled compiled_;
  Arguments arguments_;
  std::vector<Output> expected_;
  Geometry expected_at_;  // the launch that the reference last stood in for
};

}  // namespace clserve::user_kernel
