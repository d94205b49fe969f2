#include "server/commands.hpp"

#include <algorithm>
#include <cstdio>
#include <span>
#include <thread>

#include "jobs/doctor/folder_findings.hpp"
#include "server/access/token.hpp"
#include "server/api.hpp"
#include "server/encode/encode.hpp"
#include "server/http/server.hpp"
#include "server/process.hpp"
#include "server/settings/machine.hpp"
#include "system/files.hpp"
#include "system/str.hpp"
#include "system/thread.hpp"

namespace clserve {
namespace {

ServiceOptions service_options(const Settings& settings) {
  return {.device = settings.device,
          .cache_dir = settings.cache_dir,
          .opencl_library = settings.opencl_library,
          .driver_env = settings.driver_env,
          .sandbox = {.enabled = !settings.no_sandbox,
                      .required = settings.require_sandbox,
                      .allowed = settings.sandbox_allow,
                      .secrets = {settings.cache_dir, settings.data_dir, settings.token_file, settings.tokens,
                                  settings.config, own_folder("XDG_STATE_HOME", ".local/state")}},
          .max_memory = settings.max_memory,
          .machine_memory = usable_memory(),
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
  // Standard output may have no reader either.
  spawn_thread([banner = str::format("listening on {}\n", url_of(settings.host, listener))] {
    log::flush();  // so that whoever waits for this line finds the token in the log
    write_all(STDOUT_FILENO, banner);
  });
}

void answer_hangup(Keyring& keyring, const std::string& file) {
  if (file.empty())
    return log::info("Going on after SIGHUP. Settings are read only at the start; SIGTERM stops the daemon.");
  try {
    log::info(str::format("After SIGHUP, {} holds {} token(s).", file, keyring.read_file_again()));
  } catch (const std::exception&) {
    log::error("After SIGHUP, the old tokens still hold. " + current_problem().detail);
  }
}

const char* verdict(const Diagnosis& diagnosis) {
  if (diagnosis.ok) return "OpenCL works: a kernel ran.";
  return diagnosis.kernel_ran ? "OpenCL works, but --device matches no device."
                              : "OpenCL does not work: no kernel ran.";
}

}  // namespace

int serve(const Settings& settings) {
  Signals signals;
  const log::NeverBlock never_block;
  const std::uint64_t descriptors = raise_descriptor_limit();
  const http::Listener listener(settings.host, settings.port);
  const Token token = choose_token(settings, listener);
  const auto keyring = std::make_shared<Keyring>(token.text, settings.tokens);

  Metrics metrics;
  ServiceOptions options = service_options(settings);
  options.data_dir = settings.data_dir;
  options.max_descriptors = descriptors;
  options.on_job_end = [&metrics](const JobState& job) { metrics.count_job(job); };
  Service service(std::move(options));
  FunctionStore functions(service.budget(), service.folder());
  const Api api(service, settings, *keyring, metrics, functions);
  http::Server server(
      listener, [&api](http::Request& request) { return api.answer(request); }, settings.max_body,
      settings.client_timeout, std::bind_front(&Service::provide_for_connections, &service));

  signals.begin_serving([keyring, file = settings.tokens] { answer_hangup(*keyring, file); });
  if (!settings.tokens.empty())
    keyring->read_file_again();  // a SIGHUP may have come while the driver started
  announce(settings, listener, token);
  std::thread acceptor([&server] { server.run(); });
  signals.wait_for_stop();

  log::info(
      "Stopping once the running jobs have ended and new programs are saved. A second signal stops at once.");
  service.stop();  // first, so that the clients of waiting jobs get an answer
  server.stop();
  acceptor.join();
  return 0;
}

int doctor(const Settings& settings, bool as_json) {
  // The findings say all that the log would.
  if (settings.log_level != log::Level::Debug) log::set_level(log::Level::Off);
  // The service gets no data folder, which it would lock and mend: a daemon may be using it.
  Diagnosis diagnosis = Service(service_options(settings)).diagnose();
  add_folder_findings(settings.data_dir, diagnosis);
  FunctionStore::add_findings(settings.data_dir, diagnosis);
  if (as_json) {
    const http::Response json = diagnosis_response(diagnosis);
    const auto print = [](std::string_view text) {
      return std::fwrite(text.data(), 1, text.size(), stdout) == text.size();
    };
    json.producer ? json.producer(print) : print(json.body);
  } else {
    for (const Finding& finding : diagnosis.findings) {
      std::printf("%-8s %s\n", std::string(name_of(finding.level)).append(":").c_str(),
                  finding.message.c_str());
      if (!finding.fix.empty()) std::printf("%-8s %s\n", "  fix:", finding.fix.c_str());
    }
    std::puts(verdict(diagnosis));
    if (!diagnosis.folder_is_whole) std::puts("The data folder is not whole.");
  }
  return diagnosis.ok && diagnosis.folder_is_whole ? 0 : 1;
}

}  // namespace clserve
