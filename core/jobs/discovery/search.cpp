#include "jobs/discovery/search.hpp"

#include <algorithm>
#include <cstdlib>
#include <future>

#include "jobs/discovery/probe.hpp"
#include "system/files.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

constexpr const char* install_a_driver =
    "Install your GPU's OpenCL driver, or name its library with --opencl-library. To use the CPU instead: "
    "sudo apt install pocl-opencl-icd ocl-icd-libopencl1";

bool same_devices(const Probe& left, const Probe& right) {
  return left.candidate.remote == right.candidate.remote &&
         std::ranges::equal(left.devices, right.devices, [](const DeviceFacts& a, const DeviceFacts& b) {
           return a.name == b.name && a.driver_version == b.driver_version &&
                  a.platform.name == b.platform.name && a.platform.version == b.platform.version;
         });
}

// Beside a GPU that only Clover runs, an idle rusticl is worth a warning.
bool is_well_served_gpu(const DeviceFacts& device) {
  return device.type == DeviceType::Gpu && !is_clover(device);
}

class Searcher {
 public:
  explicit Searcher(Prober prober) : prober_(std::move(prober)) {}

  // All at once, so that drivers that hang cost one time limit together.
  void ask(const std::vector<Candidate>& candidates) {
    std::vector<std::future<Probe>> pending;
    for (const Candidate& candidate : split_remote_devices(candidates)) {
      const auto same = [&](const Probe& earlier) { return earlier.candidate.library == candidate.library; };
      if (std::ranges::any_of(probes_, same)) continue;
      pending.push_back(candidate.library.empty()
                            ? std::async(std::launch::deferred, [=] { return Probe{candidate}; })
                            : std::async(std::launch::async, &Prober::probe, &prober_, candidate));
    }
    for (std::future<Probe>& answer : pending) {
      Probe next = answer.get();
      // One driver often goes by several names.
      const auto twin = [&](const Probe& earlier) { return same_devices(earlier, next); };
      if (next.devices.empty() || std::ranges::none_of(probes_, twin)) probes_.push_back(std::move(next));
    }
  }

  template <class Test>
  bool found(Test test) const {
    return std::ranges::any_of(probes_,
                               [&](const Probe& asked) { return std::ranges::any_of(asked.devices, test); });
  }

  bool has_loader() const { return prober_.has_loader(); }

  Search conclude() const {
    Search search;
    for (const Probe& asked : probes_) {
      if (auto finding = finding_for(asked)) {
        // Packages install drivers for hardware that is not there. Beside a GPU that is no fault.
        const bool idle = asked.result == Probe::Result::NoDevice && asked.candidate.remote.empty();
        if (idle && found(is_well_served_gpu)) finding->level = Finding::Level::Info;
        // Several known places are often links to one library, with one fault.
        const bool repeats = asked.candidate.named_by.empty() && asked.devices.empty() &&
                             std::ranges::count(search.findings, finding->fix, &Finding::fix) > 0;
        if (!repeats) search.findings.push_back(std::move(*finding));
      }
      if (asked.devices.empty()) continue;
      for (const std::string& fault : asked.faults) {
        search.findings.push_back({Finding::Level::Warning,
                                   str::format("{}: {}", asked.candidate.library, fault),
                                   "Update or reinstall that driver."});
      }
      for (std::uint32_t index = 0; index < asked.devices.size(); ++index) {
        const DeviceFacts& device = asked.devices[index];
        if (is_superseded(device)) {
          search.findings.push_back(
              {Finding::Level::Info, str::format("{} is served through rusticl, and not also through Clover. "
                                                 "For Clover: --opencl-library {}",
                                                 device.name, asked.candidate.library)});
          continue;
        }
        search.devices.push_back({asked.driver, index, device, asked.candidate.remote});
      }
    }
    return search;
  }

 private:
  // Both take a card's name from the same Mesa driver.
  bool is_superseded(const DeviceFacts& device) const {
    return is_clover(device) && found([&](const DeviceFacts& other) {
             return other.platform.name == "rusticl" && other.name == device.name;
           });
  }

  Prober prober_;
  std::vector<Probe> probes_;
};

Finding searched_places(const std::vector<Candidate>& places) {
  std::vector<std::string> names;
  names.reserve(places.size());
  for (const Candidate& place : places) names.push_back(place.library);
  return {Finding::Level::Info,
          str::format("Also looked for drivers without an .icd file: {}.", str::join(names))};
}

}  // namespace

Search search_for_devices(const std::string& library, const std::vector<std::string>& driver_env,
                          const std::string& cache_dir, Seconds limit) {
  Searcher searcher(Prober(driver_env, cache_dir, limit));
  const std::vector<Candidate> named =
      library.empty() ? registered_drivers() : std::vector<Candidate>{{library, "--opencl-library"}};
  searcher.ask(named);

  // Whoever sets OCL_ICD_VENDORS has chosen their drivers, unless none of those has a device.
  const bool chosen =
      !environment("OCL_ICD_VENDORS").empty() && searcher.found([](const DeviceFacts&) { return true; });
  const bool look_further = library.empty() && !chosen;
  if (look_further) searcher.ask(known_places());

  Search search = searcher.conclude();
  if (look_further) search.findings.push_back(searched_places(known_places()));
  for (const std::string& name : driver_env) {
    if (std::getenv(name.c_str())) continue;
    search.findings.push_back({Finding::Level::Warning,
                               str::format("--driver-env names {}, which is not set.", name),
                               "Set it in clserve's environment, or correct the name."});
  }
  if (!search.devices.empty()) return search;

  if (!searcher.has_loader() && library.empty()) {
    search.findings.push_back({Finding::Level::Warning,
                               str::format("There is no ICD loader ({}).", icd_loader),
                               "sudo apt install ocl-icd-libopencl1"});
  }
  if (named.empty()) {
    search.findings.push_back(
        {Finding::Level::Warning,
         str::format("No OpenCL driver is registered: {} holds no .icd file.", vendors_place()),
         install_a_driver});
  }
  search.findings.push_back(
      {Finding::Level::Error, "No OpenCL device was found.",
       library.empty() ? install_a_driver : "Correct --opencl-library, or leave it out."});
  return search;
}

}  // namespace clserve
