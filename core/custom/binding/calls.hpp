// Which kernel each launch runs, and which argument each parameter takes.
#pragma once

#include <list>

#include "custom/binding/formulas.hpp"
#include "custom/compiling/compile.hpp"

namespace clserve::user_kernel {

// One argument on its way to one parameter.
struct Passing {
  const ArgumentSpec& spec;
  const KernelInfo& kernel;
  const Parameter* parameter;  // null if the driver reports none
  const ParameterType& type;
  Role role;  // never Data

  bool is_buffer() const { return ArgumentSpec::is_buffer(role); }
  // "`args.x` CAUSE The kernel is ..."
  Problem refusal(std::string_view cause) const;
};

struct Call {
  const LaunchSpec* spec = nullptr;
  std::uint32_t step = 0;
  Signature signature;
  std::vector<std::pair<const ArgumentSpec*, Role>> arguments;  // in the order of the parameters
  std::list<ArgumentSpec> implicit;  // made up here, for loops' indices and named lengths

  Passing passing(std::size_t position) const;
  std::vector<Passing> passings() const;
};

using SignaturesOf = std::function<std::vector<Signature>(const std::vector<const KernelInfo*>&)>;

// A job's launches in order, or its only one and then its reference. Throws invalid for a kernel that is
// absent, and with its signature for an argument that is missing, extra or of the wrong kind.
std::vector<Call> match_calls(const KernelRequest& request, const Compiled& compiled,
                              const SignaturesOf& signatures_of);

std::set<const ArgumentSpec*> passed_by_value(const std::vector<Call>& calls);

// Visits a loop before its steps. `indices` are those of the loops around the step.
using StepVisitor = std::function<void(const Step& step, const std::vector<std::string>& indices)>;
void for_each_step(const std::vector<Step>& steps, const StepVisitor& visit,
                   const std::vector<std::string>& indices = {});

}  // namespace clserve::user_kernel
