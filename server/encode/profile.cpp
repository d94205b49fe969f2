#include <algorithm>
#include <cmath>

#include "server/encode/encode.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

void write_stage(Json& json, std::string_view name, bool on_device, Clock::duration start,
                 Clock::duration duration) {
  json.field("name", name);
  json.field("on", on_device ? "device" : "host");
  json.field("start_us", microseconds(start));
  json.field("duration_us", microseconds(duration));
}

// A device's clock can drift against the host's.
Stage within_job(Stage stage, const JobState& job) {
  const Time end = job.arrived + job.total;
  stage.duration = std::clamp(stage.duration, Clock::duration{}, job.total);
  stage.start = std::clamp(stage.start, job.arrived, end - stage.duration);
  return stage;
}

void write_steps(Json& json, const std::vector<StepProfile>& steps) {
  json.objects("steps", steps, [&](const StepProfile& step) {
    json.field_unless_empty("kernel", step.kernel);
    json.field("runs", step.runs);
    json.field("kernel_us", rounded_us(step.kernel_us));
    if (step.has_until) json.field("met", step.met);
    if (step.is_loop) write_steps(json, step.steps);
  });
}

void write_kernel_profile(Json& json, const KernelProfile& kernel, std::optional<double> peak_gbs) {
  std::optional<double> gbs;
  std::optional<double> fraction;
  if (kernel.median_us > 0) gbs = static_cast<double>(kernel.bytes) / kernel.median_us / 1000;
  if (gbs && peak_gbs && *peak_gbs > 0) fraction = *gbs / *peak_gbs;

  json.field("kernel_us", rounded_us(kernel.median_us));
  json.field("kernel_min_us", rounded_us(kernel.min_us));
  json.field("kernel_max_us", rounded_us(kernel.max_us));
  json.field("bytes", kernel.bytes);
  json.field("bandwidth_gbs", gbs.value_or(0));
  json.field("peak_fraction", fraction);
  if (kernel.gflops) json.field("gflops", *kernel.gflops);
  if (!kernel.steps.empty()) write_steps(json, kernel.steps);
}

// A size of 0 means that nothing was launched. Only an op on an empty array reports that as a size.
void write_launch_sizes(Json& json, const KernelProfile& kernel, const JobState& job) {
  const auto is_empty = [](const Input& input) { return count_of(input.shape) == 0; };
  const bool is_op_on_nothing = job.op != "eval" && std::ranges::any_of(job.inputs, is_empty);
  if (kernel.global.empty() || (count_of(kernel.global) == 0 && !is_op_on_nothing)) return;
  json.field("global", kernel.global);
  json.field("local", kernel.local.empty() ? std::nullopt : std::optional(kernel.local));
}

}  // namespace

double rounded_us(double us) { return std::round(us * 1000) / 1000; }

void write_profile(Json& json, const JobState& job) {
  // One tick more, so that a start plus a duration stays within it in floating point too.
  json.field("total_us", microseconds(job.total + Clock::duration(1)));
  if (job.outcome && job.outcome->profile) {
    write_kernel_profile(json, *job.outcome->profile, job.peak_gbs);
    write_launch_sizes(json, *job.outcome->profile, job);
  }
  if (job.program) json.field("program", name_of(*job.program));
  json.objects("stages", job.stages, [&](const Stage& measured) {
    const Stage stage = within_job(measured, job);
    write_stage(json, name_of(stage.name), stage.on_device, stage.start - job.arrived, stage.duration);
  });
}

void write_startup(Json& json, const std::vector<StartupStage>& stages) {
  json.objects("startup", stages, [&](const StartupStage& stage) {
    write_stage(json, stage.name, false, stage.start - stages.front().start, stage.duration);
  });
}

std::string server_timing(const JobState& job) {
  const auto milliseconds = [](Clock::duration span) { return microseconds(span) / 1000; };
  std::string text;
  for (const Stage& stage : job.stages) {
    text +=
        str::format("{};dur={:.6f}, ", name_of(stage.name), milliseconds(within_job(stage, job).duration));
  }
  return text + str::format("total;dur={:.6f}", milliseconds(job.total));
}

}  // namespace clserve
