#include <cstdio>
#include <string_view>

#include "protocol/messages.hpp"
#include "server/commands.hpp"
#include "server/process.hpp"
#include "worker/worker.hpp"

namespace {

int run(const clserve::Invocation& invocation) {
  using enum clserve::Invocation::Command;
  clserve::log::set_level(invocation.settings.log_level);
  switch (invocation.command) {
    case Serve: return clserve::serve(invocation.settings);
    case Doctor: return clserve::doctor(invocation.settings, false);
    case DoctorAsJson: return clserve::doctor(invocation.settings, true);
    case Print: break;
  }
  std::fputs(invocation.text.c_str(), stdout);
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1 && argv[1] == std::string_view(clserve::protocol::worker_argument)) clserve::run_worker();
  clserve::prepare_daemon_process();
  try {
    return run(clserve::read_invocation(argc, argv));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "clserve: %s\n", error.what());
    return 2;
  }
}
