#include "functions/trial.hpp"

#include <algorithm>
#include <set>

#include "custom/kernel.hpp"
#include "functions/samples.hpp"
#include "ops/built_in.hpp"
#include "ops/requests/requests.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

class Trial {
 public:
  Trial(Request definition, Session& session)
      : definition_(std::move(definition)), contract_(*definition_.contract), session_(session) {}

  std::vector<Port> run() {
    const Lengths settled = lengths_of_stored(definition_);
    for (const SampleCall& sample : samples_for(definition_, settled)) attempt(sample);
    if (passed_.empty()) throw refusal();
    if (!definition_.kernel) build_expressions();

    for (const SampleCall& sample : with_other_numbers(contract_, passed_.front().sample)) attempt(sample);
    for (SampleCall& sample : settled.empty() ? std::vector<SampleCall>() : samples_for(definition_, {})) {
      sample.replaces_stored = true;
      attempt(sample);
    }
    return outputs();
  }

 private:
  struct Passed {
    SampleCall sample;
    std::vector<Output> outputs;  // without content
  };

  void attempt(const SampleCall& sample) {
    session_.check_cancelled();
    try {
      Request call = call_with(definition_, sample, session_.budget());
      passed_.push_back(
          {sample, call.kernel ? dry_run_kernel(std::move(call), session_) : dry_run_expressions(call)});
    } catch (const Problem& problem) {
      if (!is_of_values(problem) && problem.code != Code::OutOfMemory) throw;
      failed_.emplace_back(sample, problem);
    }
  }

  std::vector<Output> dry_run_expressions(const Request& call) const {
    const Computation computation = computation_of_expressions(call, session_.device(), session_.budget());
    for (const Formula& condition : contract_.conditions)
      computation_of_condition(call, condition, session_.device(), session_.budget());
    std::vector<Output> outputs;
    outputs.reserve(computation.outputs.size());
    for (const Computation::Wanted& output : computation.outputs)
      outputs.push_back({output.name, {computation.graph[output.pass].type.dtype, output.tensor.shape}});
    return outputs;
  }

  // Only a launch has some drivers compile, and a very short or long array may take kernels of its own.
  void build_expressions() {
    const auto [least, most] = std::ranges::minmax_element(
        passed_, {}, [&](const Passed& passed) { return bytes_of(contract_, passed.sample); });
    for (const Passed* passed : std::set<const Passed*>{&passed_.front(), &*least, &*most}) {
      try {
        Request call = call_with(definition_, passed->sample, session_.budget());
        call.repeat.reset();
        call.keep = false;
        for (Expression& expression : call.expressions) expression.store.clear();
        bind_built_in(*op_named(call.op), call, session_.device(), session_.budget()).run(session_);
      } catch (const Problem& problem) {
        if (!is_of_values(problem) && problem.code != Code::OutOfMemory) throw;
      }
    }
  }

  Problem refusal() const {
    auto [sample, problem] = failed_.front();
    const std::string cause = problem.detail;
    if (std::ranges::all_of(failed_, [&](const auto& other) { return other.second.detail == cause; }))
      return problem;
    problem.detail += str::format(
        " That was with {}, and other sizes failed too. If the function needs a certain size, write that "
        "number in `shape`, `default` or `require`.",
        to_string(contract_, sample));
    return problem;
  }

  std::vector<Port> outputs() {
    const auto stored = std::ranges::count_if(arrays_in(definition_),
                                              [](const ArraySpec* spec) { return spec->stored.has_value(); });
    const bool all_shapes_declared = stored == std::ssize(contract_.stored);
    std::vector<Port> ports;
    for (const Output& output : passed_.front().outputs) {
      Port port{.name = output.name, .dtype = output.array.dtype};
      for (std::size_t axis = 0; axis < output.array.shape.size(); ++axis)
        port.shape.push_back(length_of(ports.size(), axis, all_shapes_declared));
      ports.push_back(std::move(port));
    }
    return ports;
  }

  // What held for every sample. Any number may be that of a stored array whose shape is free to change.
  Length length_of(std::size_t output, std::size_t axis, bool may_be_number) const {
    const auto is_always = [&](const auto& length_in) {
      return std::ranges::all_of(passed_, [&](const Passed& passed) {
        const Shape& shape = passed.outputs[output].array.shape;
        return axis < shape.size() && shape[axis] == length_in(passed.sample);
      });
    };
    const Passed& first = passed_.front();
    for (const auto& named : first.sample.lengths) {
      if (is_always([&](const SampleCall& sample) { return sample.lengths.at(named.first); }))
        return named.first;
    }
    const std::uint64_t length = first.outputs[output].array.shape[axis];
    return may_be_number && is_always([&](const SampleCall&) { return length; }) ? Length(length) : Length();
  }

  Request definition_;
  const Contract& contract_;
  Session& session_;
  std::vector<Passed> passed_;
  std::vector<std::pair<SampleCall, Problem>> failed_;
};

}  // namespace

Task bind_trial(Request definition) {
  return {{}, [tried = std::move(definition)](Session& session) {
            return Outcome{.described = Trial(tried, session).run()};
          }};
}

}  // namespace clserve
