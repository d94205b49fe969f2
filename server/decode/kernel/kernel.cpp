#include "server/decode/kernel/kernel.hpp"

#include "server/decode/fields/json.hpp"
#include "server/decode/kernel/arguments.hpp"
#include "server/decode/kernel/steps.hpp"
#include "system/str.hpp"

namespace clserve::decode {
namespace {

// The items of a list; anything else stands for a list of itself.
std::vector<Field*> alternatives_in(Field& field) {
  if (!field.parsed().get<Field::List>()) return {&field};
  if (field.members().empty())
    throw field.refusal(str::format("'{}' is empty. List the values to try.", field.name()));
  std::vector<Field*> items;
  for (Field& item : field.members()) items.push_back(&item);
  return items;
}

std::vector<Define> read_defines(Field& field) {
  std::vector<Define> defines;
  for (Field* item : alternatives_in(field)) {
    const bool is_number = item->parsed().get<Field::Number>() != nullptr;
    if (!is_number && !item->get<std::string>()) throw item->must_be("a number or a string");
    const std::string value = is_number ? item->numeral() : item->string();
    // A form may write 010, .5 or inf, which the report can repeat only as strings.
    defines.push_back({field.key(), value, is_number && is_json(value)});
  }
  return defines;
}

Sweep read_sweep(Field& field, FormulaReader& formulas) {
  field.object(R"({"local": [32, 64], "defines": {"TILE": [2, 4]}})")
      .allow_only({"local", "defines"}, "a sweep");
  Sweep sweep;
  if (Field* locals = field.find("local")) {
    for (Field* local : alternatives_in(*locals)) sweep.locals.push_back(formulas.extent(*local, 1));
  }
  if (Field* defines = field.find("defines")) {
    for (Field& define : defines->object(R"({"TILE": [2, 4]})").members())
      sweep.defines.push_back(read_defines(define));
  }
  if (sweep.locals.empty() && sweep.defines.empty())
    throw field.refusal("'sweep' has nothing to try. Give it 'local', 'defines' or both.");
  return sweep;
}

void read_headers(Field& field, KernelRequest& kernel) {
  if (field.get<Field::Part>() && field.members().empty() && field.parsed().get<std::string>())
    throw field.refusal("'headers' takes files. With curl, put @ before each name: -F headers=@params.h.");
  for (Field& header : field.object(R"({"params.h": "#define TILE 16"})").members()) {
    if (!header.has_own_value() && !header.members().empty())
      throw header.refusal("A header's path is its part's filename: -F 'headers=@m.h;filename=lib/m.h'.");
    kernel.headers[header.key()] = header.string();
  }
}

LaunchSpec read_reference(Field& field, FormulaReader& formulas) {
  if (!field.holds_object()) return {.prefix = field.prefix(), .kernel = field.nonempty_string()};
  field.allow_only({"kernel", "global", "local", "offset", "round_up"}, "a reference");
  field.require("kernel", "It names the kernel whose outputs are right.");
  return read_launch(field, formulas);
}

void refuse_beside_steps(Field& job, const KernelRequest& kernel) {
  for (const std::string_view key : {"kernel", "global", "local", "offset", "round_up"}) {
    if (const Field* field = job.find(key))
      throw field->refusal(
          str::format("With 'steps', each launch has its own '{}'. Move it into the steps.", key));
  }
  if (kernel.reference) {
    throw invalid(
        "reference",
        R"(A job with 'steps' has no 'reference'. Give its outputs an 'expect', which may be {"expr": "..."}.)");
  }
  if (kernel.sweep && !kernel.sweep->locals.empty()) {
    throw invalid("sweep.local",
                  R"(With 'steps', each launch has its own 'local'. Sweep a define, as in )"
                  R"("sweep": {"defines": {"WG": [64, 128]}}, and give the steps "local": "WG".)");
  }
  if (kernel.args.positional && !kernel.args.specs.empty())
    throw invalid(
        "args",
        "With 'steps', the job's 'args' need names. Make it an object; a step's own 'args' may be a list.");
}

}  // namespace

KernelRequest read_kernel(Field& job) {
  KernelRequest kernel;
  FormulaReader formulas(kernel.names);
  kernel.source = job.find("source")->nonempty_string();
  if (Field* headers = job.find("headers")) read_headers(*headers, kernel);
  if (Field* options = job.find("options")) kernel.options = options->string();
  if (Field* build_only = job.find("build_only")) kernel.build_only = build_only->boolean();
  if (Field* sanitize = job.find("sanitize")) kernel.sanitize = sanitize->boolean();
  kernel.launch = read_launch(job, formulas);
  if (Field* reference = job.find("reference")) kernel.reference = read_reference(*reference, formulas);
  if (Field* sweep = job.find("sweep")) kernel.sweep = read_sweep(*sweep, formulas);
  if (Field* flops = job.find("flops")) kernel.flops = formulas.formula(*flops);
  if (Field* args = job.find("args"))
    kernel.args = read_job_arguments(*args, formulas, kernel.sweep || kernel.reference);
  if (Field* steps = job.find("steps")) {
    refuse_beside_steps(job, kernel);
    read_steps(*steps, formulas, kernel);
  }
  return kernel;
}

}  // namespace clserve::decode
