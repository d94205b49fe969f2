#include "jobs/discovery/hardware.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <optional>

#include "system/files.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

struct GpuFamily {
  std::string_view name;
  std::string_view pci_vendor;              // empty for one built into its chip
  std::vector<std::string_view> modules;    // its kernel drivers, as sysfs names them
  std::vector<std::string_view> own_nodes;  // in /dev, besides a render node
  std::string_view install;
  std::string_view pass_to_container;
  std::string_view install_in_container;
};

const std::vector<GpuFamily>& gpu_families() {
  static const std::vector<GpuFamily> families{
      {"an NVIDIA GPU",
       "0x10de",
       {"nvidia", "nouveau"},
       {"nvidiactl", "nvidia-uvm"},
       "sudo apt install nvidia-opencl-icd (on Ubuntu: sudo ubuntu-drivers install), then reboot",
       "docker run --gpus all",
       "docker run --gpus all --env NVIDIA_DRIVER_CAPABILITIES=compute,utility"},
      {"an AMD GPU",
       "0x1002",
       {"amdgpu", "radeon"},
       {"kfd"},
       "sudo apt install mesa-opencl-icd, and set RUSTICL_ENABLE=radeonsi (from Mesa 23.1, so not on Debian "
       "12); or install ROCm's OpenCL.",
       "docker run --device /dev/dri --group-add \"$(stat -c %g /dev/dri/renderD128)\" (for ROCm, also "
       "--device /dev/kfd)",
       "docker build --build-arg DRIVER=mesa --build-arg BASE=debian:trixie-slim"},
      {"an Intel GPU",
       "0x8086",
       {"i915", "xe"},
       {},
       "sudo apt install intel-opencl-icd. Debian 13 has none, and Debian 12's knows no GPU from Meteor Lake "
       "on: there install a release of Intel's compute-runtime, or Debian 13's mesa-opencl-icd and set "
       "RUSTICL_ENABLE=iris.",
       "docker run --device /dev/dri --group-add \"$(stat -c %g /dev/dri/renderD128)\"",
       "docker build --build-arg DRIVER=intel; from Meteor Lake on, --build-arg DRIVER=mesa --build-arg "
       "BASE=debian:trixie-slim, and run it with RUSTICL_ENABLE=iris"},
      {"a Mali GPU",
       "",
       {"mali"},
       {"mali0"},
       "Install the libmali that matches the kernel's driver, or name it: --opencl-library "
       "/path/to/libmali.so",
       "docker run --device /dev/mali0 --device /dev/dri --device /dev/dma_heap",
       "docker run --volume /usr/lib/aarch64-linux-gnu/libmali.so.1:/usr/lib/libmali.so.1:ro"},
      {"a Mali GPU under Mesa",
       "",
       {"panfrost", "panthor"},
       {},
       "sudo apt install mesa-opencl-icd, and set RUSTICL_ENABLE=panfrost",
       "docker run --device /dev/dri",
       "docker build --build-arg DRIVER=mesa --build-arg BASE=debian:trixie-slim"},
      {"an Adreno GPU",
       "",
       {"adreno", "kgsl-3d"},
       {"kgsl-3d0"},
       "Name the vendor's library with --opencl-library; or sudo apt install mesa-opencl-icd, and set "
       "RUSTICL_ENABLE=freedreno",
       "docker run --device /dev/dri",
       "docker build --build-arg DRIVER=mesa --build-arg BASE=debian:trixie-slim"},
  };
  return families;
}

class Machine {
 public:
  explicit Machine(std::string root) : root_(std::move(root)) {}

  bool in_container() const {
    return exists("/.dockerenv") || exists("/run/.containerenv") || exists("/var/run/secrets/kubernetes.io");
  }

  // sysfs shows the host's hardware even in a container.
  std::ptrdiff_t cards(const GpuFamily& family) const {
    std::ptrdiff_t count = 0;
    for (const char* bus : {"/sys/bus/pci/devices", "/sys/bus/platform/devices"}) {
      count += std::ranges::count_if(list_folder(root_ + bus),
                                     [&](const std::string& device) { return belongs(device, family); });
    }
    return count;
  }

  bool has(const GpuFamily& family) const {
    return cards(family) > 0 || std::ranges::any_of(family.own_nodes, [&](auto node) {
             return exists(str::format("/dev/{}", node));
           });
  }

  std::vector<std::string> nodes(const GpuFamily& family) const {
    std::vector<std::string> nodes;
    for (const std::string_view node : family.own_nodes) nodes.push_back(str::format("/dev/{}", node));
    for (const std::string& render : list_folder(root_ + "/sys/class/drm", "renderD")) {
      if (belongs(render + "/device", family)) nodes.push_back("/dev/dri" + render.substr(render.rfind('/')));
    }
    std::erase_if(
        nodes, [&](const std::string& node) { return !exists(node) || (node == "/dev/kfd" && !has_rocm()); });
    return nodes;
  }

  // NVIDIA's module makes no nodes itself. A set-user-ID program does, which a worker may not run.
  std::optional<std::string> missing_nvidia_node() const {
    if (!exists("/sys/module/nvidia") && !exists("/dev/nvidiactl")) return std::nullopt;
    for (const char* node : {"/dev/nvidiactl", "/dev/nvidia-uvm"}) {
      if (!exists(node)) return node;
    }
    const auto is_card = [](const std::string& node) { return node.back() >= '0' && node.back() <= '9'; };
    if (std::ranges::none_of(list_folder(root_ + "/dev", "nvidia"), is_card)) return "/dev/nvidia0";
    return std::nullopt;
  }

  bool may_open(const std::string& node) const { return ::access((root_ + node).c_str(), R_OK | W_OK) == 0; }

  std::string how_to_open(const std::string& node) const {
    struct stat status {};
    const bool by_group =
        ::stat((root_ + node).c_str(), &status) == 0 && status.st_gid != 0 && (status.st_mode & S_IWGRP) != 0;
    if (by_group && in_container()) return str::format("docker run --group-add {}", status.st_gid);
    if (!by_group) return str::format("sudo chmod a+rw {} (a udev rule makes it last)", node);
    return str::format("sudo usermod -aG \"$(stat -c %G {})\" \"$USER\", then log in again", node);
  }

 private:
  bool exists(const std::string& path) const { return ::access((root_ + path).c_str(), F_OK) == 0; }

  // Mesa needs only the render node.
  bool has_rocm() const {
    return exists("/opt/rocm") || !list_folder(root_ + "/etc/OpenCL/vendors", "amdocl").empty();
  }

  static bool belongs(const std::string& device, const GpuFamily& family) {
    const auto attribute = [&](const char* name) { return read_file(device + name).value_or(""); };
    if (!family.pci_vendor.empty()) {
      constexpr std::string_view display_controller = "0x03";
      return attribute("/vendor").starts_with(family.pci_vendor) &&
             attribute("/class").starts_with(display_controller);
    }
    const std::string event = attribute("/uevent");
    return std::ranges::any_of(family.modules, [&](auto module) {
      return event.find(str::format("DRIVER={}\n", module)) != std::string::npos;
    });
  }

  std::string root_;
};

// 255 is nvidiactl. With -u it makes the nodes of nvidia-uvm, and no other.
std::string making_nvidia_nodes(std::ptrdiff_t cards) {
  std::string minors = "-c 0";
  for (std::ptrdiff_t minor = 1; minor < cards; ++minor) minors += str::format(" -c {}", minor);
  return str::format("sudo nvidia-modprobe {} -c 255 && sudo nvidia-modprobe -u -c 0", minors);
}

Finding explain_unused(const GpuFamily& family, const Machine& machine) {
  const auto warn = [&](std::string_view obstacle, std::string_view fix) {
    return Finding{Finding::Level::Warning,
                   str::format("This machine has {}, but {}.", family.name, obstacle), std::string(fix)};
  };
  const std::vector<std::string> nodes = machine.nodes(family);
  if (nodes.empty() && machine.in_container()) {
    return warn("this container was started without it", family.pass_to_container);
  }
  if (const auto node = family.modules.front() == "nvidia" ? machine.missing_nvidia_node() : std::nullopt) {
    return warn(*node + ", which OpenCL needs, is missing", machine.in_container()
                                                                ? std::string(family.install_in_container)
                                                                : making_nvidia_nodes(machine.cards(family)));
  }
  if (nodes.empty()) {
    return warn(
        "it has no device node, so its kernel driver is not loaded",
        str::format("sudo modprobe {}; if there is no such module, install the GPU's driver and reboot",
                    family.modules.front()));
  }
  for (const std::string& node : nodes) {
    if (!machine.may_open(node)) return warn(node + " is closed to this user", machine.how_to_open(node));
  }
  return warn("no OpenCL driver that runs it was found",
              machine.in_container() ? family.install_in_container : family.install);
}

}  // namespace

std::vector<Finding> explain_missing_gpu(const std::string& root) {
  const Machine machine(root);
  std::vector<Finding> findings;
  for (const GpuFamily& family : gpu_families()) {
    if (machine.has(family)) findings.push_back(explain_unused(family, machine));
  }
  return findings;
}

}  // namespace clserve
