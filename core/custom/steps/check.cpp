#include "custom/steps/check.hpp"

#include <algorithm>

#include "custom/steps/expressions.hpp"
#include "system/str.hpp"

namespace clserve::user_kernel {
namespace {

constexpr std::uint64_t most_launches = 10'000'000;

// Finds each step's buffers, whether or not it will run.
class Resolver {
 public:
  Resolver(Binding& binding, CheckedSteps& checked)
      : binding_(binding), request_(binding.built.request), checked_(checked) {}

  void resolve() {
    checked_.steps.resize(request_.step_count);
    for (const Call& call : binding_.built.calls) checked_.steps[call.step].call = &call;
    for_each_step(request_.steps, [&](const Step& step, const std::vector<std::string>& indices) {
      for (const std::string& index : indices) binding_.formulas.begin_loop(index);
      std::visit([&](const auto& action) { resolve(step, action); }, step.action);
      binding_.formulas.end_all_loops();
    });
    for (const Formula* until : until_)
      add_arrays_of(*until);  // whose dtypes the loops' steps may have given
    for (const ArgumentSpec& argument : request_.args.specs) {
      if (argument.is_output()) binding_.buffer_for(argument);
    }
  }

 private:
  void resolve(const Step& /*step*/, const LaunchSpec& /*launch*/) {}

  void resolve(const Step& /*step*/, const Step::Loop& loop) {
    if (loop.until) until_.push_back(&*loop.until);
  }

  void resolve(const Step& step, const Step::Swap& swap) {
    const std::string field = step.field + ".swap";
    const ArgumentSpec* first = &named(swap.names[0], field);
    const ArgumentSpec* second = &named(swap.names[1], field);
    if (!binding_.has_dtype(*first)) std::swap(first, second);
    const std::uint32_t one = written(*first, field, std::nullopt);
    const std::uint32_t other = written(*second, field, binding_.buffers[one].dtype);
    const JobBuffer& left = binding_.buffers[one];
    const JobBuffer& right = binding_.buffers[other];
    if (left.dtype != right.dtype || left.bytes() != right.bytes() || left.image != right.image) {
      const auto described = [](const JobBuffer& buffer) {
        return str::format("{} is {}{} {}", str::quote(buffer.spec->name), buffer.image ? "an image of " : "",
                           name_of(buffer.dtype), clserve::to_string(buffer.shape));
      };
      throw invalid(field, str::format("Swapped buffers must be alike in dtype and size, but {} and {}.",
                                       described(left), described(right)));
    }
    checked_.steps[step.id] = {.buffer = one, .other = other};
  }

  void resolve(const Step& step, const Step::Assignment& assignment) {
    const std::string field = step.field + ".into";
    const ArgumentSpec& target = named(assignment.into, field);
    CheckedSteps::Operands& operands = checked_.steps[step.id];
    operands.buffer = written(
        target, field,
        binding_.has_dtype(target) ? std::nullopt : std::optional(dtype_of(binding_, assignment.expr)));
    if (binding_.buffers[operands.buffer].image)
      throw invalid(field,
                    str::format("{} is an image, which only kernels can write.", str::quote(target.name)));
    if (!add_arrays_of(assignment.expr).contains(&target)) return;
    if (!spares_.contains(&target)) {
      const JobBuffer& like = binding_.buffers[operands.buffer];
      spares_[&target] = binding_.buffers.size();
      binding_.buffers.push_back({like.spec, like.dtype, like.shape});
    }
    operands.other = spares_.at(&target);
  }

  const ArgumentSpec& named(const std::string& name, const std::string& field) const {
    if (const ArgumentSpec* argument = find_argument(request_.args, name)) return *argument;
    throw invalid(field, str::format("{} is none of the job's `args`.{}", str::quote(name),
                                     str::suggestion(str::nearest(name, argument_names(request_.args)))));
  }

  std::uint32_t written(const ArgumentSpec& argument, const std::string& field, std::optional<DType> dtype) {
    try {
      const std::uint32_t index = binding_.buffer_for(argument, dtype);
      binding_.buffers[index].is_written = true;
      return index;
    } catch (Problem& problem) {
      if (problem.field.empty()) problem.field = field;
      throw;
    }
  }

  std::set<const ArgumentSpec*> add_arrays_of(const Formula& expression) {
    std::set<const ArgumentSpec*> arrays;
    for (const Syntax::Part& part : binding_.formulas.syntax_of(expression).parts) {
      const ArgumentSpec* argument =
          part.kind == Syntax::Part::Kind::Name ? find_argument(request_.args, part.name) : nullptr;
      if (!argument || !binding_.formulas.is_buffer(*argument)) continue;
      binding_.buffer_for(*argument);
      arrays.insert(argument);
    }
    return arrays;
  }

  Binding& binding_;
  const KernelRequest& request_;
  CheckedSteps& checked_;
  std::map<const ArgumentSpec*, std::uint32_t> spares_;
  std::vector<const Formula*> until_;
};

// Goes through the rounds without running them. One round stands for all, if nothing in it reads the index.
class RoundChecker {
 public:
  // Counting alone is quick, so that a job past the limit is refused before it is checked.
  RoundChecker(Binding& binding, const CheckedSteps& checked, bool only_count)
      : binding_(binding), formulas_(binding.formulas), checked_(checked), only_count_(only_count) {}

  std::uint64_t launches_in(const std::vector<Step>& steps) {
    std::uint64_t launches = 0;
    for (const Step& step : steps) {
      const auto* loop = std::get_if<Step::Loop>(&step.action);
      if (!loop && !only_count_) in_this_round(step, [&] { check(step); });
      launches += loop ? launches_in(step, *loop) : is_launch(step);
      if (launches > most_launches) throw too_many(step);
    }
    return launches;
  }

 private:
  static bool is_launch(const Step& step) {
    return std::holds_alternative<LaunchSpec>(step.action) ||
           std::holds_alternative<Step::Assignment>(step.action);
  }

  static Problem too_many(const Step& step) {
    return invalid(step.field + (std::holds_alternative<Step::Loop>(step.action) ? ".times" : ""),
                   str::format("A job may have at most {} launches, and each round counts as one at least. "
                               "Lower `times`, and store the arrays to go on in another job.",
                               most_launches));
  }

  template <class Work>
  void in_this_round(const Step& step, Work work) {
    try {
      work();
    } catch (Problem& problem) {
      const Formulas::Loops read = formulas_.take_loops_read();
      if (read != 0 || std::ranges::any_of(rounds_, std::identity()))
        problem.detail.insert(0, in_round(step.field, rounds_));
      throw;
    }
  }

  void check(const Step& step) {
    const CheckedSteps::Operands& operands = checked_.steps[step.id];
    if (const Call* call = operands.call) {
      if (const auto geometry = binding_.geometry(*call, call->spec->local))
        binding_.launch(*call, *geometry);
      formulas_.set_local({});
    } else if (const auto* assignment = std::get_if<Step::Assignment>(&step.action)) {
      plan_assignment(binding_, assignment->expr, binding_.buffers[operands.buffer], only_types(binding_));
    }
  }

  std::uint64_t launches_in(const Step& step, const Step::Loop& loop) {
    std::uint64_t times = 0;
    in_this_round(step, [&] { times = times_of(loop, formulas_); });
    if (times > most_launches) throw too_many(step);
    const Formulas::Loops own = formulas_.begin_loop(loop.index);
    rounds_.push_back(0);
    std::uint64_t launches = 0;
    // What comes after the first try of `until` may never run.
    const std::uint64_t certain = loop.until && !only_count_ ? std::min(times, loop.every) : times;
    const std::uint64_t least_per_round =
        std::max<std::uint64_t>(std::ranges::count_if(loop.steps, is_launch), 1);
    for (std::uint64_t round = 0; round < certain; ++round) {
      if (launches + least_per_round * (certain - round) > most_launches) throw too_many(step);
      if (round % 1024 == 0) binding_.built.session.check_cancelled();
      formulas_.set_round(rounds_.back() = round);
      const Formulas::Loops before = std::exchange(read_, 0) | formulas_.take_loops_read();
      const std::uint64_t each = std::max<std::uint64_t>(launches_in(loop.steps), 1);
      const bool differs = ((read_ |= formulas_.take_loops_read()) & own) != 0;
      read_ = (read_ | before) & ~own;
      launches += differs ? each : each * (times - round);
      if (!differs) break;
    }
    if (loop.until && !only_count_ && times > 0) {
      formulas_.set_round(rounds_.back() = certain - 1);
      in_this_round(step, [&] { plan_condition(binding_, *loop.until, only_types(binding_)); });
      read_ |= formulas_.take_loops_read() & ~own;
    }
    rounds_.pop_back();
    formulas_.end_loop();
    return launches;
  }

  Binding& binding_;
  Formulas& formulas_;
  const CheckedSteps& checked_;
  const bool only_count_;
  Rounds rounds_;
  Formulas::Loops read_ = 0;
};

}  // namespace

std::uint64_t times_of(const Step::Loop& loop, Formulas& formulas) {
  const Extent times = formulas.sizes(loop.times, 0, 1);
  if (times.empty())
    throw invalid(loop.times.field, str::format("`{}` must be one number.", loop.times.field));
  return times[0];
}

std::string in_round(const std::string& step_field, const Rounds& rounds, const Rounds& last) {
  std::vector<std::string> parts;
  std::size_t end = 0;
  for (std::size_t depth = 0; depth < rounds.size(); ++depth) {
    end = step_field.find(".steps.", end + 1);
    const bool is_range = depth < last.size() && last[depth] != rounds[depth];
    parts.push_back(str::format("{} of {}",
                                is_range
                                    ? str::format("one of the rounds {} to {}", rounds[depth], last[depth])
                                    : str::format("round {}", rounds[depth]),
                                step_field.substr(0, end)));
    if (is_range) break;
  }
  return parts.empty() ? "" : str::format("In {}: ", str::join(parts));
}

CheckedSteps check_steps(Binding& binding) {
  CheckedSteps checked;
  Resolver(binding, checked).resolve();
  checked.most_launches = RoundChecker(binding, checked, true).launches_in(binding.built.request.steps);
  RoundChecker(binding, checked, false).launches_in(binding.built.request.steps);
  return checked;
}

}  // namespace clserve::user_kernel
