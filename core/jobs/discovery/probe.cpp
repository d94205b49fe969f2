#include "jobs/discovery/probe.hpp"

#include "jobs/supervision/worker_process.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

Probe probe_one_way(const Candidate& candidate, const Driver& driver, const std::string& cache_dir,
                    Seconds limit) {
  Probe probe{candidate, driver};
  try {
    WorkerProcess child(driver, cache_dir);
    auto listed = child.expect<protocol::Listed>(
        child.ask(WorkerProcess::Socket::Control, protocol::List{driver.library}, {limit}));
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

bool says(const Probe& probe, std::string_view words) {
  return probe.detail.find(words) != std::string::npos;
}

// dlerror's words, in glibc and in Bionic. A missing dependency is named in the library's place.
bool is_absent(const Probe& probe) {
  const std::string& library = probe.candidate.library;
  return says(probe, library + ": cannot open shared object file: No such") ||
         says(probe, "library \"" + library + "\" not found");
}

// A known place of this name may as well hold the ICD loader, which has no devices of its own.
bool may_be_loader(const Candidate& candidate) {
  return candidate.named_by.empty() && candidate.library.starts_with("libOpenCL.so");
}

Finding not_loaded(const Probe& probe, const std::string& subject, bool have_loader) {
  const Candidate& candidate = probe.candidate;
  const std::string or_remove =
      candidate.named_by.ends_with(".icd") ? ", or `sudo rm " + candidate.named_by + "`" : "";
  const auto fault = [&](std::string_view what, const std::string& fix) {
    return Finding{Finding::Level::Warning, str::format("{} {}", subject, what), fix};
  };
  if (is_absent(probe))
    return fault("is missing.", "Install that driver or correct its name" + or_remove + ".");
  // glibc reports a library for another machine of the same word size as missing or invalid.
  if (says(probe, "ELF") || says(probe, "-bit instead of") || says(probe, "EM_") ||
      says(probe, "e_machine")) {
    return fault(
        str::format("is not a library for this architecture ({}).", probe.detail),
        str::format("Install the driver's {}-bit build for this processor; `file` shows what a library is "
                    "for.",
                    sizeof(void*) * 8));
  }
  if (says(probe, "cannot open shared object") || says(probe, "not found")) {
    return fault(str::format("does not load ({}).", probe.detail),
                 "Install what it needs; `ldd` on the library lists what is missing" + or_remove + ".");
  }
  if (!have_loader) {
    return fault("can only be reached through an ICD loader, and there is none.",
                 "sudo apt install ocl-icd-libopencl1");
  }
  return fault(
      str::format("offers no OpenCL device ({}).", probe.detail),
      "Check that it is an OpenCL driver, that its kernel module is loaded, and that its device is present.");
}

}  // namespace

Probe probe(const Candidate& candidate, const std::string& cache_dir, Seconds limit) {
  if (may_be_loader(candidate)) return probe_one_way(candidate, {candidate.library, ""}, cache_dir, limit);
  Probe as_icd = probe_one_way(candidate, {icd_loader, candidate.library}, cache_dir, limit);
  if (as_icd.result == Probe::Result::Listed || as_icd.result == Probe::Result::Misbehaved) return as_icd;
  return probe_one_way(candidate, {candidate.library}, cache_dir, limit);
}

std::optional<Finding> finding_for(const Probe& probe, bool have_loader) {
  const Candidate& candidate = probe.candidate;
  const std::string subject = candidate.named_by.empty()
                                  ? candidate.library
                                  : str::format("{}, named by {},", candidate.library, candidate.named_by);
  if (candidate.library.empty()) {
    return Finding{Finding::Level::Warning, candidate.named_by + " is empty or cannot be read.",
                   "Write the driver's library into it, and `sudo chmod 644` it."};
  }
  switch (probe.result) {
    case Probe::Result::Listed:
      return Finding{
          Finding::Level::Info,
          str::format("{} was loaded {} and lists {} device{}.", subject,
                      probe.driver.library == candidate.library ? "directly" : "through the ICD loader",
                      probe.devices.size(), probe.devices.size() == 1 ? "" : "s")};
    case Probe::Result::Misbehaved:
      return Finding{Finding::Level::Warning,
                     str::format("{} is left out: asked for its devices, it {}.", subject, probe.detail),
                     "Reinstall that driver so that it matches its kernel module, or remove it."};
    case Probe::Result::NoDevice:
      if (may_be_loader(candidate)) return std::nullopt;
      return Finding{Finding::Level::Warning, subject + " loads, but lists no device.",
                     "Check that its kernel module is loaded and that its device is present."};
    case Probe::Result::NotLoaded: break;
  }
  if (candidate.named_by.empty() && is_absent(probe)) return std::nullopt;
  return not_loaded(probe, subject, have_loader);
}

}  // namespace clserve
