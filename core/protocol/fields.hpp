// The members of every struct that crosses between the daemon and a worker, and the last value of every
// enum. A struct that gains a member stops compiling here until it is listed.
#pragma once

#include <concepts>

#include "protocol/messages.hpp"

namespace clserve::protocol {

#define CLSERVE_FIELDS(Type, ...)                      \
  template <class Struct, class Visitor>               \
  requires std::same_as<const Struct, const Type>      \
  void visit_fields(Struct& value, Visitor& visitor) { \
    auto& [__VA_ARGS__] = value;                       \
    visitor(__VA_ARGS__);                              \
  }

CLSERVE_FIELDS(Diagnostic, line, column, severity, message, file)
CLSERVE_FIELDS(Problem, code, detail, field, opencl_error, build_log, diagnostics, public_detail, columns)
CLSERVE_FIELDS(PlatformFacts, name, vendor, version)
CLSERVE_FIELDS(DeviceFacts, name, vendor, type, version, driver_version, platform, compute_units,
               global_memory, global_cache, local_memory, max_allocation, max_constant_buffer,
               max_work_group_size, max_work_item_sizes, address_bits, unified_memory, fp64, int64,
               float32_denormals, float32_exact_division, embedded, extensions, max_image_width,
               max_image_height)
CLSERVE_FIELDS(Program, source, options, from_user, on_trial, single_use)
CLSERVE_FIELDS(Parameter, name, type, space, is_const)
CLSERVE_FIELDS(KernelInfo, name, parameter_count, parameters, max_work_group_size, required_local,
               local_memory)
CLSERVE_FIELDS(ProgramInfo, kernels, build_log)
CLSERVE_FIELDS(CachedProgram, id, kernels, options, from_user, origin, build_us, hits)
CLSERVE_FIELDS(Stage, name, on_device, start, duration)
CLSERVE_FIELDS(Grant, path, access)
CLSERVE_FIELDS(Confinement, layers, grants, spare_folder)
CLSERVE_FIELDS(StartupStage, name, start, duration)

CLSERVE_FIELDS(Buffer::Source, block, offset, lasting)
CLSERVE_FIELDS(Buffer::Destination, block, offset, lasting)
CLSERVE_FIELDS(Buffer::Held, buffer, offset)
CLSERVE_FIELDS(Image, width, height, channels, dtype, normalized)
CLSERVE_FIELDS(Sampler, normalized, address, linear)
CLSERVE_FIELDS(Buffer, bytes, source, destination, field, held, is_written, image)
CLSERVE_FIELDS(BufferArgument, index)
CLSERVE_FIELDS(ValueArgument, bytes)
CLSERVE_FIELDS(LocalArgument, bytes)
CLSERVE_FIELDS(Launch, program, kernel, arguments, global, local, local_may_shrink, offset, step)
CLSERVE_FIELDS(Series, order, steps, is_first, is_last)
CLSERVE_FIELDS(Plan, programs, buffers, generators, launches, repeat, untrusted, series, sanitized)
CLSERVE_FIELDS(PlanReport, pass_us, stages, printed, launches_done, step_us)

CLSERVE_FIELDS(Failed, problem, spoiled)
CLSERVE_FIELDS(List, library)
CLSERVE_FIELDS(Listed, devices, platforms, faults)
CLSERVE_FIELDS(Start, library, index, cache_dir, is_guest, confinement)
CLSERVE_FIELDS(Started, stages)
CLSERVE_FIELDS(Programs, programs)
CLSERVE_FIELDS(MakeRoom, bytes)
CLSERVE_FIELDS(RoomMade, freed_any)
CLSERVE_FIELDS(Cancel, serial)
CLSERVE_FIELDS(Yield, serial)
CLSERVE_FIELDS(Forget, blocks)
CLSERVE_FIELDS(Build, program, from_source)
CLSERVE_FIELDS(Built, info, origin)
CLSERVE_FIELDS(Describe, program)
CLSERVE_FIELDS(Run, serial, plan, passes_done, may_compile)
CLSERVE_FIELDS(NotBuilt, program)
CLSERVE_FIELDS(Pulse, progress, compiling, launches_done, launches_queued)
CLSERVE_FIELDS(Ran, report, small_results)

#undef CLSERVE_FIELDS

constexpr Code last_value(Code) { return Code::OutOfMemory; }
constexpr DType last_value(DType) { return DType::Float64; }
constexpr Sampler::Address last_value(Sampler::Address) { return Sampler::Address::MirroredRepeat; }
constexpr DeviceType last_value(DeviceType) { return DeviceType::Accelerator; }
constexpr Grant::Access last_value(Grant::Access) { return Grant::Access::Write; }
constexpr Layer last_value(Layer) { return Layer::Seccomp; }
constexpr Parameter::Space last_value(Parameter::Space) { return Parameter::Space::Local; }
constexpr ProgramOrigin last_value(ProgramOrigin) { return ProgramOrigin::Built; }
constexpr Stage::Name last_value(Stage::Name) { return Stage::Name::Verify; }

}  // namespace clserve::protocol
