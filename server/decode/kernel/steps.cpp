#include "server/decode/kernel/steps.hpp"

#include <algorithm>

#include "graph/tokens.hpp"
#include "server/decode/kernel/arguments.hpp"
#include "system/str.hpp"

namespace clserve::decode {
namespace {

constexpr std::uint32_t most_steps = 256;

const Names& step_fields() {
  static const Names names{"kernel", "global", "local", "offset", "round_up", "args",  "swap",
                           "expr",   "into",   "times", "index",  "until",    "every", "steps"};
  return names;
}

class StepReader {
 public:
  StepReader(FormulaReader& formulas, std::uint32_t& count) : formulas_(formulas), count_(count) {}

  std::vector<Step> read_list(Field& list, std::size_t depth) {
    if (!list.parsed().is_numbered())
      throw list.must_be(R"(a list of steps, such as [{"kernel": "a", "global": 64}])");
    if (list.members().empty())
      throw list.refusal(str::format("'{}' is empty. Give it a step.", list.name()));
    std::vector<Step> steps;
    for (Field* field : list.items()) steps.push_back(read_step(*field, depth));
    return steps;
  }

 private:
  Step read_step(Field& field, std::size_t depth) {
    if (count_ == most_steps)
      throw field.refusal(
          str::format("A job may have at most {} steps. Write those that repeat as a loop.", most_steps));
    field.object(R"({"kernel": "a", "global": 64})").allow_only(step_fields(), "a step");
    const auto has = [&](const Names& keys) {
      return std::ranges::any_of(keys, [&](auto key) { return field.find(key); });
    };
    Step step{field.name(), count_++};
    if (has({"steps", "times", "until"})) {
      step.action = read_loop(field, depth);
    } else if (has({"swap"})) {
      step.action = read_swap(field);
    } else if (has({"expr", "into"})) {
      field.allow_only({"expr", "into"}, "a step with 'expr'", step_fields());
      step.action = Step::Assignment{
          formulas_.expression(field.require("expr", "It is a NumPy expression on the job's arguments.")),
          formulas_.name(field.require("into", "It names the buffer that takes the expression's value."))};
    } else {
      field.allow_only({"kernel", "global", "local", "offset", "round_up", "args"}, "a launch",
                       step_fields());
      LaunchSpec launch = read_launch(field, formulas_, 0);
      if (Field* args = field.find("args")) launch.args = read_step_arguments(*args, formulas_);
      step.action = std::move(launch);
    }
    return step;
  }

  Step::Swap read_swap(Field& field) {
    field.allow_only({"swap"}, "a step with 'swap'", step_fields());
    Field& names = field.find("swap")->parsed();
    if (!names.is_numbered() || names.members().size() != 2)
      throw names.must_be(R"(two names, such as ["u", "v"])");
    const std::vector<Field*> items = names.items();
    return {{formulas_.name(*items[0]), formulas_.name(*items[1])}};
  }

  Step::Loop read_loop(Field& field, std::size_t depth) {
    Field& steps = field.require("steps", "A loop lists what it repeats there.");
    field.allow_only({"times", "index", "until", "every", "steps"}, "a loop", step_fields());
    if (depth == Step::most_loop_depth)
      throw field.refusal(
          str::format("Loops may nest {} deep, and this is one more.", Step::most_loop_depth));
    Step::Loop loop{
        formulas_.sizes(field.require("times", "It is the most rounds that the loop runs."), 0, 1)};
    if (Field* index = field.find("index")) {
      loop.index = index->string();
      if (!is_identifier(loop.index)) throw index->must_be("a name such as 't'");
    }
    if (Field* until = field.find("until")) loop.until = formulas_.expression(*until);
    if (Field* every = field.find("every")) {
      field.require("until", "'every' says how often it is tried.");
      loop.every = every->whole(1);
    }
    loop.steps = read_list(steps, depth + 1);
    return loop;
  }

  FormulaReader& formulas_;
  std::uint32_t& count_;
};

}  // namespace

LaunchSpec read_launch(Field& owner, FormulaReader& formulas, std::uint64_t least_global) {
  LaunchSpec launch{owner.prefix()};
  if (Field* name = owner.find("kernel")) launch.kernel = name->nonempty_string();
  if (Field* global = owner.find("global")) launch.global = formulas.extent(*global, least_global);
  if (Field* local = owner.find("local")) launch.local = formulas.extent(*local, 1);
  if (Field* offset = owner.find("offset")) launch.offset = formulas.extent(*offset, 0);
  if (Field* round_up = owner.find("round_up")) launch.round_up = round_up->boolean();
  return launch;
}

void read_steps(Field& steps, FormulaReader& formulas, KernelRequest& kernel) {
  kernel.steps = StepReader(formulas, kernel.step_count).read_list(steps, 0);
}

}  // namespace clserve::decode
