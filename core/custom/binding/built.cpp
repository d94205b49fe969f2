#include "custom/binding/built.hpp"

#include "ops/requests/conditions.hpp"

namespace clserve::user_kernel {

Built::Built(Session& job_session, const KernelRequest& job, const Source& joined, std::vector<Define> chosen)
    : session(job_session),
      request(job),
      source(joined),
      defines(std::move(chosen)),
      known(request.prepared ? request.prepared->analysis_for(session.device()) : nullptr),
      shared(known ? known->compiled
                   : std::make_shared<const Compiled>(compile(session, source, request.options, defines))),
      calls(match_calls(request, compiled,
                        [&](const std::vector<const KernelInfo*>& kernels) {
                          return known ? known->signatures
                                       : signatures_of(kernels, compiled.program, session);
                        })),
      structs(known ? known->structs : Structs(calls, compiled.program, session)),
      operands(session.budget()) {
  if (!request.prepared || known) return;
  Analysis analysis{shared, {}, structs};
  for (const Call& call : calls) analysis.signatures.push_back(call.signature);
  request.prepared->keep(session.device(), std::move(analysis));
}

Computation Built::plan_requirement(const Formula& condition) {
  Budget& budget = session.budget();
  Computation computation{Graph(session.device())};
  Formulas formulas(request, defines, passed_by_value(calls), budget);
  const Value value =
      formulas.expression(condition, {computation.graph, budget}, [&](const ArgumentSpec& array) {
        if (!array.records.empty()) throw invalid("", "A condition cannot read structs.");
        const JobBuffer blank{&array, given_dtype(array).value_or(DType::Float32), formulas.shape_of(array)};
        return computation.graph.given(
            array.data ? operands.of(*array.data, given_dtype(array).value_or(natural_dtype(*array.data)))
                       : start_of(blank, false, budget));
      });
  want_condition(computation, value, condition, budget);
  return computation;
}

}  // namespace clserve::user_kernel
