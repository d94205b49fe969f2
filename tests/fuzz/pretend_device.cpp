#include "pretend_device.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "checks.hpp"
#include "system/str.hpp"

namespace clserve::fuzz {
namespace {

constexpr int most_session_calls = 16;

bool holds(std::string_view text, std::string_view word) { return text.find(word) != text.npos; }

Parameter declared_parameter(std::string_view declaration) {
  using Space = Parameter::Space;
  const std::size_t name = declaration.find_last_of(" *") + 1;
  const std::string_view type = str::trim(declaration.substr(0, name));
  Parameter parameter{std::string(declaration.substr(name)), std::string(type)};
  if (holds(type, "global ")) parameter.space = Space::Global;
  if (holds(type, "constant ")) parameter.space = Space::Constant;
  if (holds(type, "local ")) parameter.space = Space::Local;
  parameter.is_const = holds(type, "const ");
  return parameter;
}

// "name(global float* x, int n) [8,1,1]", with a reqd_work_group_size in the brackets if there is one.
KernelInfo declared_kernel(std::string_view text, const DeviceFacts& device) {
  KernelInfo kernel{
      .name = std::string(take_until(text, '(')), .max_work_group_size = 256, .local_memory = 8};
  std::vector<Parameter> parameters;
  for (std::string_view list = take_until(text, ')'); !list.empty();) {
    parameters.push_back(declared_parameter(str::trim(take_until(list, ','))));
  }
  kernel.parameter_count = parameters.size();
  if (device.int64) kernel.parameters = std::move(parameters);
  if (!text.starts_with(" [")) return kernel;
  text.remove_prefix(2);
  while (kernel.required_local.size() < 3) {
    kernel.required_local.push_back(std::strtoull(std::string(take_until(text, ',')).c_str(), nullptr, 10));
  }
  return kernel;
}

// Drivers read options in different ways, and some split them at every space.
void check_options(std::string_view options) {
  while (!options.empty()) {
    const std::string_view word = take_until(options, ' ');
    const bool is_option = word.size() > 1 && word[0] == '-' && word != "-\"";
    expect(!word.starts_with('@') && (!is_option || word.starts_with("-D") || word.starts_with("-cl-")),
           "only -D and -cl-* reach the compiler");
  }
}

void check_launch(const Launch& launch, const Plan& plan, const DeviceFacts& device) {
  expect(launch.program < plan.programs.size() || !plan.makes_buffers(), "a launch has its program");
  expect(!launch.global.empty() && launch.global.size() <= 3 && count_of(launch.global) > 0,
         "a launch has work-items");
  expect(launch.local.empty() || launch.local.size() == launch.global.size(),
         "local has global's dimensions");
  expect(count_of(launch.local) <= device.max_work_group_size, "the work-group fits the device");
  for (std::size_t i = 0; i < launch.local.size(); ++i) {
    expect(launch.local[i] > 0 && launch.global[i] % launch.local[i] == 0, "local divides global");
  }
  for (const Argument& argument : launch.arguments) {
    if (const auto* buffer = std::get_if<BufferArgument>(&argument))
      expect(buffer->index < plan.buffers.size() || !plan.makes_buffers(), "an argument has its buffer");
    if (const auto* local = std::get_if<LocalArgument>(&argument))
      expect(local->bytes > 0 && local->bytes <= device.local_memory, "local memory fits the device");
  }
}

}  // namespace

DeviceFacts pretend_facts(std::size_t choice) {
  const bool cpu = choice % 3 == 0;
  const bool old = choice % 3 == 2;
  const std::uint64_t largest_group = old ? 256 : 1024;
  return {.name = "Pretend",
          .vendor = choice % 3 == 1 ? "NVIDIA Corporation" : "",
          .type = cpu ? DeviceType::Cpu : DeviceType::Gpu,
          .compute_units = 2,
          .global_memory = old ? 1U << 19 : std::uint64_t{1} << 36,
          .local_memory = old ? 8192U : 49152U,
          .max_allocation = old ? 1U << 17 : std::uint64_t{1} << 35,
          .max_constant_buffer = 4096,
          .max_work_group_size = largest_group,
          .max_work_item_sizes = {largest_group, largest_group, 64},
          .address_bits = old ? 32U : 64U,
          .unified_memory = cpu || old,
          .fp64 = !old,
          .int64 = !old,
          .float32_denormals = !old,
          .max_image_width = old ? 0U : 4096U,
          .max_image_height = old ? 0U : 4096U};
}

ProgramInfo pretend_build(const Program& program, const DeviceFacts& device) {
  check_options(program.options);
  std::string_view source = program.source;
  if (source.starts_with("#error")) {
    Problem problem(Code::BuildFailed, "The source does not build.");
    problem.build_log = source.substr(std::strlen("#error"));
    throw problem;
  }
  ProgramInfo info;
  if (source.starts_with("#warning")) info.build_log = source.substr(std::strlen("#warning"));
  if (holds(source, "clserve_type_probe_")) {  // a float4, an int, and then structs
    info.kernels = {declared_kernel("clserve_type_probe_0() [10,4,1]", device),
                    declared_kernel("clserve_type_probe_1() [3,1,1]", device),
                    declared_kernel("clserve_type_probe_2() [12,1,1]", device)};
    return info;
  }
  constexpr std::string_view opening = "kernel void ";
  for (std::size_t at = 0; program.from_user && (at = source.find(opening, at)) != source.npos;) {
    at += opening.size();
    info.kernels.push_back(declared_kernel(source.substr(at), device));
  }
  return info;
}

PlanReport pretend_run(const Plan& plan, const DeviceFacts& device) {
  for (const Launch& launch : plan.generators) check_launch(launch, plan, device);
  for (const Launch& launch : plan.launches) check_launch(launch, plan, device);
  const auto has_room = [](const auto& end, std::uint64_t bytes) {
    return !end || (end->offset <= end->block->size() && bytes <= end->block->size() - end->offset);
  };
  for (const Buffer& buffer : plan.buffers) {
    expect(buffer.bytes <= device.max_allocation && (buffer.bytes > 0 || plan.untrusted),
           "a buffer fits the device");
    expect(has_room(buffer.source, buffer.bytes) && has_room(buffer.destination, buffer.bytes),
           "a buffer lies within its blocks");
    // By their options, a sweep's candidates agree, differ, or write nothing.
    const int filling =
        plan.programs.empty() ? 0 : static_cast<int>(plan.programs.front().options.size() % 3);
    if (buffer.destination && !buffer.destination->block->shared())
      std::memset(buffer.destination->block->data() + buffer.destination->offset, filling, buffer.bytes);
  }
  const auto stage = [](Stage::Name name) { return Stage{name, true, Time(), std::chrono::microseconds(3)}; };
  return {std::vector<double>(std::max(plan.repeat, 1U), 2.5),
          {stage(Stage::Name::Upload), stage(Stage::Name::Kernel), stage(Stage::Name::Download)},
          {},
          plan.series ? static_cast<std::uint32_t>(plan.series->order.size()) : 0,
          std::vector<double>(plan.series ? plan.series->steps : 0, 2.5)};
}

ProgramInfo PretendSession::build(const Program& program) {
  ++calls_;
  check_cancelled();
  return pretend_build(program, device_);
}

PlanReport PretendSession::run(const Plan& plan) {
  ++calls_;
  check_cancelled();
  return pretend_run(plan, device_);
}

void PretendSession::expect_progress(double from, double to) {
  expect(0 <= from && from <= to && to <= 1, "progress goes from 0 to 1");
}

void PretendSession::check_cancelled() const {
  if (calls_ > most_session_calls) throw Problem(Code::Cancelled, "The job was cancelled.");
}

}  // namespace clserve::fuzz
