#include "server/commands.hpp"

#include <sys/resource.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <future>
#include <thread>

#include "server/api.hpp"
#include "server/encode/encode.hpp"
#include "server/http/server.hpp"
#include "server/machine.hpp"
#include "server/token.hpp"
#include "system/str.hpp"
#include "system/thread.hpp"

namespace clserve {
namespace {

// SIGTERM and SIGINT. The first asks for a clean stop; the second ends the process at once.
class StopSignals {
 public:
  // Must come before any other thread, which inherits the blocking.
  StopSignals() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    spawn_thread([signals, shared = shared_] {
      int number = 0;
      sigwait(&signals, &number);
      if (!shared->serving) std::_Exit(0);  // there is nothing to finish, and a driver may take long to start
      shared->asked.set_value();
      sigwait(&signals, &number);
      std::_Exit(128 + number);
    });
  }

  void begin_serving() { shared_->serving = true; }
  void wait() const { asked_.wait(); }

 private:
  struct Shared {
    std::atomic<bool> serving = false;
    std::promise<void> asked;
  };
  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
  std::future<void> asked_ = shared_->asked.get_future();
};

// Every connection and every large array holds a descriptor.
void raise_descriptor_limit() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

ServiceOptions service_options(const Settings& settings) {
  return {.device = settings.device,
          .cache_dir = settings.cache_dir,
          .opencl_library = settings.opencl_library,
          .max_memory = settings.max_memory,
          .max_queue = settings.max_queue,
          .timeout = settings.timeout};
}

std::string url_of(const std::string& host, const http::Listener& listener) {
  const bool ipv6 = host.find(':') != std::string::npos;
  return str::format("http://{}:{}", ipv6 ? "[" + host + "]" : host, listener.port());
}

void announce(const Settings& settings, const http::Listener& listener, const Token& token) {
  if (token.made) {
    const std::string host = listener.is_wildcard() ? machine_name() : settings.host;
    log::warning(str::format("Clients need the token in this link to the dashboard: {}/#token={}",
                             url_of(host, listener), token.text));
  }
  std::printf("listening on %s\n", url_of(settings.host, listener).c_str());
  std::fflush(stdout);
}

}  // namespace

int serve(const Settings& settings) {
  StopSignals signals;
  raise_descriptor_limit();
  const http::Listener listener(settings.host, settings.port);
  const Token token = choose_token(settings, listener);

  Metrics metrics;
  ServiceOptions options = service_options(settings);
  options.on_job_end = [&metrics](const JobState& job) { metrics.count_job(job); };
  Service service(std::move(options));
  const Api api(service, settings, token.text, metrics);
  http::Server server(
      listener, [&api](http::Request& request) { return api.answer(request); }, settings.max_body,
      settings.client_timeout);

  signals.begin_serving();
  std::thread acceptor([&server] { server.run(); });
  announce(settings, listener, token);
  signals.wait();

  log::info("Stopping once the running jobs have ended. A second signal stops at once.");
  service.stop();  // first, so that the clients of waiting jobs get an answer
  server.stop();
  acceptor.join();
  return 0;
}

int doctor(const Settings& settings, bool as_json) {
  // The findings say all that the log would.
  if (settings.log_level != log::Level::Debug) log::set_level(log::Level::Off);
  const Diagnosis diagnosis = Service(service_options(settings)).diagnose();
  if (as_json) {
    std::fputs(diagnosis_response(diagnosis).body.c_str(), stdout);
  } else {
    for (const Finding& finding : diagnosis.findings) {
      std::printf("%-8s %s\n", std::string(name_of(finding.level)).append(":").c_str(),
                  finding.message.c_str());
      if (!finding.fix.empty()) std::printf("%-8s %s\n", "  fix:", finding.fix.c_str());
    }
    std::puts(diagnosis.ok ? "OpenCL works: a kernel ran." : "OpenCL does not work: no kernel ran.");
  }
  return diagnosis.ok ? 0 : 1;
}

}  // namespace clserve
