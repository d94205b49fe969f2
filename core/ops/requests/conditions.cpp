#include "ops/requests/conditions.hpp"

#include "graph/syntax.hpp"
#include "ops/device_runner.hpp"
#include "system/str.hpp"

namespace clserve {

void want_condition(Computation& computation, const Value& value, const Formula& condition, Budget& budget) {
  const std::string& field = condition.field;
  Tensor truth;
  try {
    truth = as_tensor(value, {computation.graph, budget});
    computation.want("result", truth, "");
  } catch (Problem& problem) {
    problem.field = field;
    throw located(problem, condition.text, 0);
  }
  if (!computation.graph.type(truth).condition) {
    throw invalid(
        field,
        str::format("`{}` must be a condition, such as max(abs(u - v)) < 1e-4 or done[0] != 0.", field));
  }
  if (count_of(truth.shape) == 1) return;
  throw invalid(
      field,
      str::format("`{}` must be one condition, but it has the shape {}. Put it in all(...) or any(...).",
                  field, to_string(truth.shape)));
}

void check_conditions(const Request& request, Session& session,
                      const std::function<Computation(const Formula&)>& plan) {
  if (!request.contract) return;
  for (const Formula& condition : request.contract->conditions) {
    std::optional<Computation> computation;
    try {
      computation = plan(condition);
      const Array truth =
          request.kernel && request.kernel->sanitize
              ? compute_on_host(*computation, session)
              : DeviceRunner({.is_whole_job = false}, session).compute(*computation).at(0).array;
      if (truth.block->data()[0] != 0) continue;
      throw invalid(condition.field, str::format("The function requires {}, which these inputs do not meet.",
                                                 str::quote(condition.text)));
    } catch (Problem& problem) {
      if (!is_of_values(problem) || (request.is_trial && !computation)) throw;
      if (request.is_trial) continue;
      problem.field = condition.field;
      problem.public_detail = str::format(
          "These inputs do not meet the function's condition `{}`. See its description for what it takes.",
          condition.field);
      throw;
    }
  }
}

}  // namespace clserve
