#include "server/metrics.hpp"

#include <algorithm>

#include "system/log.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

std::string family_header(std::string_view name, std::string_view help, std::string_view type) {
  return str::format("# HELP clserve_{0} {1}\n# TYPE clserve_{0} {2}\n", name, help, type);
}

std::string call_labels(const std::string& function) { return str::format(R"(function="{}",)", function); }

}  // namespace

void Metrics::Histogram::observe(Seconds took) {
  ++counts[std::ranges::lower_bound(bounds, took.count()) - bounds.begin()];
  sum += took.count();
}

void Metrics::count_job(const JobState& job) {
  if (job.is_trial) return;
  const std::string status = str::format(R"(status="{}")", name_of(job.status));
  const std::string op = str::format(R"(op="{}")", job.op);
  const std::lock_guard lock(mutex_);
  ++jobs_[op + ',' + status];
  ++device_jobs_[str::format(R"(device="{}",{})", job.device, status)];
  if (job.contract) ++calls_[call_labels(job.contract->function) + status];
  if (job.error && job.status == JobStatus::Failed)
    ++job_failures_[str::format(R"({},code="{}")", op, facts_of(job.error->code).name)];
  if (const std::optional<bool> passed = job.outcome ? job.outcome->passed() : std::nullopt)
    ++checks_[str::format(R"({},result="{}")", op, *passed ? "passed" : "failed")];
  job_seconds_[op].observe(job.total);
  if (job.outcome && job.outcome->profile)
    kernel_seconds_[op].observe(Seconds(job.outcome->profile->median_us / 1e6));
  if (!job.program) return;
  ++(job.program == ProgramOrigin::Built ? cache_misses_
                                         : cache_hits_[str::format(R"(tier="{}")", name_of(*job.program))]);
}

void Metrics::count_refused_call(const std::string& function) {
  const std::lock_guard lock(mutex_);
  ++calls_[call_labels(function) + R"(status="refused")"];
}

void Metrics::forget_function(const std::string& function) {
  const std::string labels = call_labels(function);
  const std::lock_guard lock(mutex_);
  std::erase_if(calls_, [&](const auto& sample) { return sample.first.starts_with(labels); });
}

void Metrics::count_request(std::string_view method, std::string_view route, int status, Seconds took) {
  const std::string labels = str::format(R"(method="{}",route="{}")", method, route);
  const std::string with_status = str::format(R"({},status="{}")", labels, status);
  const std::lock_guard lock(mutex_);
  ++requests_[with_status];
  request_seconds_[labels].observe(took);
}

std::string Metrics::render(Service& service) const {
  std::string text = render_state(service);
  const std::lock_guard lock(mutex_);
  text += family("jobs_total", "Jobs that have ended.", jobs_);
  text += family("device_jobs_total", "Jobs that have ended, by their device.", device_jobs_);
  text += family("function_calls_total", "Calls that have ended, or were refused.", calls_);
  text += family("job_failures_total", "Jobs that have failed, by their problem's code.", job_failures_);
  text += family("verifications_total", "Jobs whose outputs were checked.", checks_);
  text += family("job_duration_seconds", "From a job's first byte to its end.", job_seconds_);
  text += family("kernel_duration_seconds", "One launch of a job, by the device's events.", kernel_seconds_);
  text += family("program_cache_hits_total", "Jobs that needed no build.", cache_hits_);
  text += family("program_cache_misses_total", "Jobs that built a program.", Samples{{"", cache_misses_}});
  text += family("http_requests_total", "Requests that were answered.", requests_);
  text += family("http_request_duration_seconds", "From a request's first byte until its response began.",
                 request_seconds_);
  text += family("log_lines_dropped_total", "Lines that standard error did not take.",
                 Samples{{"", log::dropped_lines()}});
  return text;
}

std::string Metrics::render_state(Service& service) {
  Samples up;
  Samples queued;
  Samples restarts;
  std::string busy =
      family_header("device_busy_seconds_total", "Time in which a job had the device.", "counter");
  for (const DeviceStatus& device : service.devices()) {
    const std::string label = str::format(R"(device="{}")", device.id);
    up[label] = device.state != DeviceState::Failed;
    queued[label] = device.queued;
    restarts[label] = device.restarts;
    busy += str::format("clserve_device_busy_seconds_total{{{}}} {}\n", label, device.busy_time.count());
  }
  const std::map<std::string, StoredArray> arrays = service.arrays().all();
  std::uint64_t array_bytes = 0;
  for (const auto& [name, stored] : arrays) array_bytes += bytes_of(stored.array.dtype, stored.array.shape);

  const auto single = [](std::uint64_t value) { return Samples{{"", value}}; };
  return family("build_info", "The daemon's version.", Samples{{"version=\"" CLSERVE_VERSION "\"", 1}}) +
         family("device_up", "0 if the device has failed.", up) + busy +
         family("queue_depth", "Jobs that wait for the device.", queued) +
         family("worker_restarts_total", "Restarts of the device's process.", restarts) +
         family("memory_used_bytes", "Arrays, uploads under way and kept results.",
                single(service.budget().used())) +
         family("memory_evictable_bytes", "The part of it that is evicted when memory runs short.",
                single(service.budget().evictable())) +
         family("memory_limit_bytes", "The setting max_memory.", single(service.budget().limit())) +
         family("stored_arrays", "Arrays that have a name.", single(arrays.size())) +
         family("stored_array_bytes", "The size of the arrays that have a name.", single(array_bytes));
}

std::string Metrics::family(std::string_view name, std::string_view help, const Samples& samples) {
  std::string text = family_header(name, help, name.ends_with("_total") ? "counter" : "gauge");
  for (const auto& [labels, value] : samples) {
    text += str::format("clserve_{}{} {}\n", name, labels.empty() ? "" : "{" + labels + "}", value);
  }
  return text;
}

std::string Metrics::family(std::string_view name, std::string_view help, const Histograms& histograms) {
  std::string text = family_header(name, help, "histogram");
  for (const auto& [labels, histogram] : histograms) {
    std::uint64_t count = 0;
    for (std::size_t i = 0; i < histogram.counts.size(); ++i) {
      count += histogram.counts[i];
      const std::string bound = i < bounds.size() ? str::format("{}", bounds[i]) : "+Inf";
      text += str::format("clserve_{}_bucket{{{},le=\"{}\"}} {}\n", name, labels, bound, count);
    }
    text += str::format("clserve_{0}_sum{{{1}}} {2}\nclserve_{0}_count{{{1}}} {3}\n", name, labels,
                        histogram.sum, count);
  }
  return text;
}

}  // namespace clserve
