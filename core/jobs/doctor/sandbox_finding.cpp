#include "jobs/doctor/sandbox_finding.hpp"

#include <utility>

#include "system/str.hpp"

namespace clserve {
namespace {

// Layers that share a reason are named together.
std::string reasons_in(const Sandbox& sandbox) {
  std::string text;
  std::vector<std::string> names;
  for (auto out = sandbox.left_out.begin(); out != sandbox.left_out.end(); ++out) {
    names.emplace_back(name_of(out->layer));
    if (out + 1 != sandbox.left_out.end() && out[1].reason == out->reason) continue;
    text += str::format(" Left out: {}. {}", str::join(std::exchange(names, {})), out->reason);
  }
  return text;
}

}  // namespace

Finding sandbox_finding(const std::string& device, const Sandbox& sandbox) {
  std::vector<std::string> held;
  for (const Layer layer : sandbox.layers()) held.emplace_back(name_of(layer));
  std::vector<std::string> open;
  if (!sandbox.shuts_files()) open.emplace_back("files");
  if (!sandbox.shuts_network()) open.emplace_back("the network");
  if (!sandbox.shuts_processes()) open.emplace_back("other processes");

  const std::string message =
      str::format("Users' kernels on {} {}{}.{}", device,
                  held.empty() ? "have no sandbox" : "have a sandbox of " + str::join(held),
                  open.empty() ? "" : ", and can reach " + str::join(open), reasons_in(sandbox));
  if (open.empty()) return {Finding::Level::Info, message};
  return {
      Finding::Level::Warning, message,
      "Use a Linux with seccomp, and with Landlock or user namespaces. If the driver needs a further file, "
      "name it in --sandbox-allow. --require-sandbox refuses kernels until files and the network are shut."};
}

}  // namespace clserve
