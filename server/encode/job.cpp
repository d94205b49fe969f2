#include <cmath>
#include <ctime>

#include "server/encode/encode.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

std::string timestamp(std::chrono::system_clock::time_point when) {
  const auto milliseconds = std::chrono::floor<std::chrono::milliseconds>(when).time_since_epoch().count();
  const auto seconds = static_cast<std::time_t>(milliseconds / 1000);
  std::tm utc{};
  ::gmtime_r(&seconds, &utc);
  return str::format("{}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", utc.tm_year + 1900, utc.tm_mon + 1,
                     utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec, milliseconds % 1000);
}

void write_inputs(Json& json, const std::vector<Input>& inputs) {
  for (const Input& input : inputs) {
    json.field(input.name, [&] {
      json.field("dtype", name_of(input.dtype));
      json.field("shape", input.shape);
      if (!input.text || !input.text->column) write_columns(json, input.columns.names());
      write_text_origin(json, input.text);
    });
  }
}

// As the request gave them.
void write_expressions(Json& json, const std::vector<Expression>& expressions) {
  if (expressions.empty()) return;
  if (expressions.front().name.empty()) return json.field("expr", expressions.front().text);
  json.field("expr", [&] {
    for (const Expression& expression : expressions) json.field(expression.name, expression.text);
  });
}

void write_output(Json& json, const JobState& job, const Output& output, Detail detail) {
  const Array& array = output.array;
  json.field("dtype", name_of(array.dtype));
  json.field("shape", array.shape);
  write_columns(json, array.columns.names());
  if (array.block && detail == Detail::Full) {
    if (array.shape.empty() || written_entries(array.shape) <= job.inline_limit) {
      json.key("data").data(array);
    } else {
      json.key("head").head(array);
    }
  }
  if (array.block || job.evicted)
    json.field("url", job_url(job) + "/outputs/" + http::percent_encoded(output.name));
}

void write_names(Json& json, std::string_view key, const std::set<std::string>& names) {
  if (!names.empty()) json.field(key, std::vector(names.begin(), names.end()));
}

void write_kernel(Json& json, const KernelInfo& kernel) {
  json.field("name", kernel.name);
  json.field("parameter_count", kernel.parameter_count);
  if (const auto& parameters = kernel.parameters) {
    json.objects("parameters", *parameters, [&](const Parameter& parameter) {
      json.field("name", parameter.name);
      json.field("type", parameter.type);
      json.field("space", name_of(parameter.space));
      json.field("const", parameter.is_const);
    });
  } else {
    json.key("parameters").null();
  }
  json.field("required_local",
             kernel.required_local.empty() ? std::nullopt : std::optional(kernel.required_local));
  json.field("max_work_group_size", kernel.max_work_group_size);
  json.field("local_memory", kernel.local_memory);
}

void write_verdict(Json& json, const Verification& verification) {
  json.field("passed", verification.mismatches == 0);
  json.field("compared", verification.compared);
  json.field("mismatches", verification.mismatches);
}

void write_comparison(Json& json, const Verification& verification, Detail detail) {
  const auto ratio = [](double value) { return std::isfinite(value) ? std::optional(value) : std::nullopt; };
  write_verdict(json, verification);
  json.field("max_abs_err", verification.max_abs_err);
  json.field("mean_abs_err", verification.mean_abs_err);
  if (const auto& speed = verification.speed) {
    json.field("cpu_us", speed->cpu_us);
    json.field("kernel_speedup", ratio(speed->kernel_speedup));
    json.field("end_to_end_speedup", ratio(speed->end_to_end_speedup));
  }
  if (detail == Detail::Brief) return;
  json.objects("first_mismatches", verification.first_mismatches, [&](const Mismatch& mismatch) {
    json.field("output", mismatch.output);
    json.field("index", mismatch.index);
    json.key("expected").element(mismatch.dtype, mismatch.expected.data());
    json.key("actual").element(mismatch.dtype, mismatch.actual.data());
  });
}

void write_outcome(Json& json, const JobState& job, const Outcome& outcome, Detail detail) {
  const auto write_outputs = [&] {
    for (const Output& output : outcome.outputs) {
      json.field(output.name, [&] { write_output(json, job, output, detail); });
    }
  };
  if (outcome.form == Outcome::Form::Result) {
    write_outputs();  // `result`, if there is one
  } else if (!job.error) {
    json.field("outputs", write_outputs);
    if (detail == Detail::Full && outcome.form == Outcome::Form::Kernel) {
      json.field("stdout", outcome.printed);
      json.field("build_log", outcome.build_log);
      write_diagnostics(json, outcome.diagnostics);
      if (const auto& kernels = outcome.kernels)
        json.objects("kernels", *kernels, [&](const KernelInfo& kernel) { write_kernel(json, kernel); });
    }
  }
  if (outcome.reproducible) json.field("reproducible", *outcome.reproducible);
  if (job.evicted) json.field("gone", true);
  write_verification(json, job, detail);
  if (!std::holds_alternative<std::monostate>(outcome.report)) {
    json.field("report", [&] { write_report(json, outcome.report, detail); });
  }
}

}  // namespace

std::string job_url(const JobState& job) { return "/v1/jobs/" + job.id; }

// A redacted job gets only the verdict, since an output and its error would give the expected value away.
void write_verification(Json& json, const JobState& job, Detail detail) {
  if (!job.outcome || !job.outcome->verification) return;
  const Verification& verification = *job.outcome->verification;
  json.field("verification", [&] {
    job.is_redacted ? write_verdict(json, verification) : write_comparison(json, verification, detail);
  });
}

void write_warnings(Json& json, const std::vector<std::string>& warnings) {
  if (!warnings.empty()) json.field("warnings", warnings);
}

void write_columns(Json& json, const Columns::Names& columns) {
  if (!columns.empty()) json.field("columns", columns);
}

void write_text_origin(Json& json, const std::optional<TextOrigin>& origin) {
  if (!origin) return;
  json.field("column", origin->column);
  json.field("skipped_lines", origin->skipped_lines);
  if (origin->missing) json.field("missing", *origin->missing);
}

void write_job(Json& json, const JobState& job, Detail detail) {
  json.field("id", job.id);
  json.field("op", job.op);
  if (job.contract) json.field("function", job.contract->function);
  json.field_unless_empty("label", job.label);
  json.field_unless_empty("kernel", job.kernel);
  write_expressions(json, job.expressions);
  json.field("status", name_of(job.status));
  json.field("device", job.device);
  json.field("device_name", job.device_name);
  json.field("created", timestamp(job.created));
  if (job.progress) json.field("progress", *job.progress);
  json.field("inputs", [&] { write_inputs(json, job.inputs); });
  write_names(json, "reads", job.reads);
  write_names(json, "writes", job.writes);
  write_warnings(json, job.warnings);
  if (job.outcome) write_outcome(json, job, *job.outcome, detail);
  if (const auto& error = job.error) json.field("error", [&] { write_problem(json, *error, &job, detail); });
  if (job.ended()) json.field("profile", [&] { write_profile(json, job); });
}

}  // namespace clserve
