#pragma once

#include "custom/binding/arguments.hpp"
#include "custom/binding/limits.hpp"
#include "custom/binding/prepared.hpp"
#include "ops/computation.hpp"

namespace clserve::user_kernel {

// A request's source under one set of defines, with its launches matched to their kernels.
struct Built {
  Built(Session& job_session, const KernelRequest& job, const Source& joined, std::vector<Define> chosen);

  // One of a function's, on the arguments as they are before any launch.
  Computation plan_requirement(const Formula& condition);

  Session& session;
  const KernelRequest& request;
  const Source& source;
  const std::vector<Define> defines;
  const std::shared_ptr<const Analysis> known;  // from a function's earlier calls
  const std::shared_ptr<const Compiled> shared;
  const Compiled& compiled = *shared;
  const std::vector<Call> calls;
  const Structs structs;
  Operands operands;
};

// A job's buffers, and its launches on them. Every method throws invalid for what does not fit.
class Binding {
 public:
  // `local` is that of a job without steps, since its buffers' sizes may depend on it.
  Binding(Built& from, const Sizes& local);
  Binding(const Binding&) = delete;
  Binding& operator=(const Binding&) = delete;

  // Nothing for a step whose `global` is 0. It becomes what `local[0]` means.
  std::optional<Geometry> geometry(const Call& call, const Sizes& local);
  // With the indices of `buffers`.
  Launch launch(const Call& call, const Geometry& geometry);

  // The index of an array's buffer. One that no parameter takes is added, in its own dtype or else this one.
  std::uint32_t buffer_for(const ArgumentSpec& argument, std::optional<DType> dtype = std::nullopt);
  bool has_dtype(const ArgumentSpec& argument) const {
    return indices_.contains(&argument) || given_dtype(argument);
  }

  // An expression on the job's arguments, as the only output.
  using ContentOf = std::function<Operand(std::uint32_t buffer)>;
  Tensor add_expression(Graph& graph, const Formula& expression, const ContentOf& content_of);

  Built& built;
  Formulas formulas;
  std::vector<JobBuffer> buffers;
  bool has_narrowed_groups = false;  // to spare PoCL a compile for each length

 private:
  Extent local_for(const Call& call, const Sizes& local);

  const ArgumentBinder binder_;
  std::map<const ArgumentSpec*, std::uint32_t> indices_;
};

}  // namespace clserve::user_kernel
