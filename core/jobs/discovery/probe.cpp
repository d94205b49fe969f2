#include "jobs/discovery/probe.hpp"

#include <cstdlib>

#include "jobs/discovery/architecture.hpp"
#include "jobs/supervision/worker_process.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

bool says(const Probe& probe, std::string_view words) {
  return probe.detail.find(words) != std::string::npos;
}

// dlerror's words, in glibc, Bionic and musl. A missing dependency is named in the library's place.
bool is_absent(const Probe& probe) {
  const std::string& library = probe.candidate.library;
  return probe.detail.starts_with(library + ": cannot open shared object file: No such") ||
         says(probe, "library \"" + library + "\" not found") ||
         says(probe, "shared library " + library + ": No such");
}

// As most ICDs do.
bool lacks_api(const Probe& probe) { return says(probe, "does not export clGetPlatformIDs"); }

// A known place of this name may as well hold the ICD loader, which has no devices of its own.
bool may_be_loader(const Candidate& candidate) {
  return candidate.named_by.empty() && candidate.library.starts_with("libOpenCL.so");
}

std::string subject_of(const Candidate& candidate) {
  if (!candidate.remote.empty()) return str::format("{}, for {},", candidate.library, candidate.remote);
  if (candidate.named_by.empty()) return candidate.library;
  return str::format("{}, named by {},", candidate.library, candidate.named_by);
}

Finding fault_of(const Candidate& candidate, std::string_view what, std::string fix) {
  return {Finding::Level::Warning, str::format("{} {}", subject_of(candidate), what), std::move(fix)};
}

std::string fix_for_no_device(const Candidate& candidate) {
  if (!candidate.remote.empty()) {
    return "Check that pocld runs there, and that PoCL on both machines has one version and its remote "
           "driver. Then start clserve again.";
  }
  if (candidate.library.find("Rusticl") != std::string::npos) {
    return "Set RUSTICL_ENABLE to your GPU's Mesa driver: radeonsi (from Mesa 23.1), iris, panfrost or "
           "freedreno.";
  }
  if (candidate.library.find("libigdrcl") != std::string::npos) {
    return "It may be older than the GPU, as Debian 12's is from Meteor Lake on: install a release of "
           "Intel's compute-runtime. On Linux 6.8 or later an old one may need NEOReadDebugKeys=1 and "
           "OverrideGpuAddressSpace=48.";
  }
  return "Check that its device is present and its kernel module loaded. If the driver was just installed "
         "or upgraded, reboot.";
}

std::optional<Finding> not_loaded(const Probe& probe) {
  const Candidate& candidate = probe.candidate;
  const std::string or_remove =
      candidate.named_by.ends_with(".icd") ? ", or `sudo rm " + candidate.named_by + "`." : ".";
  if (const auto foreign = find_foreign(candidate.library)) {
    return fault_of(candidate,
                    str::format("is for another architecture: {} is built for {}, and this clserve for {}.",
                                foreign->path, foreign->architecture, own_architecture()),
                    str::format("Install the driver's build for {}, or use a clserve built for {}.",
                                own_architecture(), foreign->architecture));
  }
  if (is_absent(probe)) {
    if (candidate.named_by.empty()) return std::nullopt;
    return fault_of(candidate, "is missing.", "Install that driver or correct its name" + or_remove);
  }
  const std::string does_not_load = str::format("does not load ({}).", probe.detail);
  if (says(probe, "Permission denied")) {
    return fault_of(candidate, does_not_load,
                    "Let this user read it and its folders: `sudo chmod a+rX` each.");
  }
  if (says(probe, "cannot open shared object") || says(probe, "not found") ||
      says(probe, "undefined symbol")) {
    return fault_of(candidate, does_not_load,
                    "Install what it needs, which `ldd -r` on it lists" + or_remove);
  }
  if (lacks_api(probe)) {
    return fault_of(candidate, "can only be reached through an ICD loader, and there is none.",
                    "sudo apt install ocl-icd-libopencl1");
  }
  return fault_of(candidate, does_not_load, "Reinstall that driver" + or_remove);
}

}  // namespace

// Shown no drivers, a loader lists nothing. A vendor's library that goes by the loader's name does.
Prober::Prober(std::vector<std::string> driver_env, std::string cache_dir, Seconds limit)
    : driver_env_(std::move(driver_env)),
      cache_dir_(std::move(cache_dir)),
      limit_(limit),
      has_loader_(probe_through({}, {icd_loader, ""}).result == Probe::Result::NoDevice) {}

Probe Prober::probe(const Candidate& candidate) const {
  if (may_be_loader(candidate)) return probe_through(candidate, {candidate.library, ""});
  if (!has_loader_) return probe_through(candidate, {candidate.library});
  Probe as_icd = probe_through(candidate, {icd_loader, candidate.library});
  if (as_icd.result == Probe::Result::Listed || as_icd.result == Probe::Result::Misbehaved) return as_icd;
  // A loader does not say why it dropped a library, so this also finds the cause.
  Probe direct = probe_through(candidate, {candidate.library});
  return lacks_api(direct) ? as_icd : direct;
}

Probe Prober::probe_through(const Candidate& candidate, Driver driver) const {
  driver.variables = candidate.variables;
  for (const std::string& name : driver_env_) {
    if (const char* value = std::getenv(name.c_str())) driver.variables.emplace(name, value);
  }
  Probe probe{candidate, driver};
  try {
    WorkerProcess child(driver, cache_dir_);
    auto listed = child.expect<protocol::Listed>(
        child.ask(WorkerProcess::Socket::Control, protocol::List{driver.library}, {limit_}));
    probe.result = listed.devices.empty() ? Probe::Result::NoDevice : Probe::Result::Listed;
    probe.devices = std::move(listed.devices);
    probe.faults = std::move(listed.faults);
  } catch (const WorkerLost& lost) {
    probe.result = Probe::Result::Misbehaved;
    probe.detail = lost.what();
  } catch (const std::exception& error) {
    probe.detail = error.what();
  }
  return probe;
}

std::optional<Finding> finding_for(const Probe& probe) {
  const Candidate& candidate = probe.candidate;
  if (candidate.library.empty()) {
    return Finding{Finding::Level::Warning, candidate.named_by + " is empty or cannot be read.",
                   "Write the driver's library into it, and `sudo chmod 644` it."};
  }
  switch (probe.result) {
    case Probe::Result::Listed:
      return Finding{
          Finding::Level::Info,
          str::format("{} was loaded {} and lists {} device{}.", subject_of(candidate),
                      probe.driver.library == candidate.library ? "directly" : "through the ICD loader",
                      probe.devices.size(), probe.devices.size() == 1 ? "" : "s")};
    case Probe::Result::Misbehaved:
      return fault_of(candidate, str::format("is left out: asked for its devices, it {}.", probe.detail),
                      candidate.remote.empty()
                          ? "Reinstall that driver so that it matches its kernel module, or remove it."
                          : fix_for_no_device(candidate));
    case Probe::Result::NoDevice:
      if (may_be_loader(candidate)) return std::nullopt;
      return fault_of(candidate,
                      str::trim("loads, but lists no OpenCL device. " + str::join(probe.faults, " ")),
                      fix_for_no_device(candidate));
    case Probe::Result::NotLoaded: break;
  }
  return not_loaded(probe);
}

}  // namespace clserve
