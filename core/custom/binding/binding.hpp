#pragma once

#include "custom/binding/built.hpp"
#include "custom/binding/limits.hpp"

namespace clserve::user_kernel {

// A job's buffers, and its launches on them. Every method throws invalid for what does not fit.
class Binding {
 public:
  // `local` is that of a job without steps, since its buffers' sizes may depend on it.
  Binding(Built& from, const Sizes& local);
  Binding(const Binding&) = delete;
  Binding& operator=(const Binding&) = delete;

  // Nothing for a step whose `global` is 0. Also sets what `local` means in the formulas that follow.
  std::optional<Geometry> geometry(const Call& call, const Sizes& local);
  // Its buffer arguments are indices into `buffers`.
  Launch launch(const Call& call, const Geometry& geometry);

  // The index of an array's buffer. One that no parameter takes is added, with `dtype` unless it has its own.
  std::uint32_t buffer_for(const ArgumentSpec& argument, std::optional<DType> dtype = std::nullopt);
  bool has_dtype(const ArgumentSpec& argument) const {
    return indices_.contains(&argument) || given_dtype(argument);
  }

  // Adds an expression on the job's arguments to the graph. `content_of` supplies each buffer that it reads.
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
