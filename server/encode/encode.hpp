// The API's objects. Each `write_` function adds fields to the object that `json` has open.
#pragma once

#include "jobs/devices/device_status.hpp"
#include "jobs/doctor/diagnosis.hpp"
#include "jobs/job_state.hpp"
#include "server/encode/json.hpp"

namespace clserve {

// A list of jobs is brief: it leaves out array data, printed text and build logs.
enum class Detail { Brief, Full };

void write_job(Json& json, const JobState& job, Detail detail);
void write_report(Json& json, const Report& report, Detail detail);
void write_verification(Json& json, const JobState& job, Detail detail);
void write_warnings(Json& json, const std::vector<std::string>& warnings);
void write_columns(Json& json, const Columns::Names& columns);
void write_text_origin(Json& json, const std::optional<TextOrigin>& origin);
std::string job_url(const JobState& job);

void write_profile(Json& json, const JobState& job);
void write_startup(Json& json, const std::vector<StartupStage>& stages);
std::string server_timing(const JobState& job);
// To the nanosecond, which is all that the clocks know.
double rounded_us(double us);

// `job` is the one that the problem is about, if any.
void write_problem(Json& json, const Problem& problem, const JobState* job, Detail detail);
void write_diagnostics(Json& json, const std::vector<Diagnostic>& diagnostics);
http::Response problem_response(const Problem& problem, const JobState* job = nullptr);

void write_device(Json& json, const DeviceStatus& device);
http::Response diagnosis_response(const Diagnosis& diagnosis);

}  // namespace clserve
