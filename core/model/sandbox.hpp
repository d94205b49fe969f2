// What keeps users' kernels in. docs/security.md says what each layer stops.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace clserve {

enum class Layer { Namespaces, Landlock, Seccomp };

// In the order in which they can be applied: each forbids what those before it need.
inline constexpr std::array all_layers{Layer::Namespaces, Layer::Landlock, Layer::Seccomp};

constexpr std::string_view name_of(Layer layer) {
  return std::array{"namespaces", "landlock", "seccomp"}[static_cast<std::size_t>(layer)];
}

struct SandboxOptions {
  bool enabled = true;
  bool required = false;
  std::vector<std::string> allowed;  // further paths that a driver may read and write
  std::vector<std::string> secrets;  // paths that stay shut, even inside a folder of the driver's
};

// A file or a folder that stays open.
struct Grant {
  enum class Access {
    Read,    // and execute
    Device,  // also write to the files that are there
    Write,
  };
  std::string path;
  Access access = Access::Read;
};

// What a worker is to do to itself before it loads its driver.
struct Confinement {
  std::vector<Layer> layers;
  std::vector<Grant> grants;
  std::string spare_folder;  // an empty one, on which a new root can be built
};

// What came of it on one device.
struct Sandbox {
  struct LeftOut {
    Layer layer;
    std::string reason;
  };
  std::vector<LeftOut> left_out;

  static Sandbox none(const std::string& reason) {
    Sandbox sandbox;
    for (const Layer layer : all_layers) sandbox.left_out.push_back({layer, reason});
    return sandbox;
  }

  bool has(Layer layer) const { return std::ranges::count(left_out, layer, &LeftOut::layer) == 0; }
  bool is_empty() const { return left_out.size() == all_layers.size(); }
  std::vector<Layer> layers() const {
    std::vector<Layer> held(all_layers.begin(), all_layers.end());
    std::erase_if(held, [&](Layer layer) { return !has(layer); });
    return held;
  }

  // Landlock does not cover a file's mode, owner or times.
  bool shuts_files() const { return has(Layer::Namespaces) || (has(Layer::Landlock) && has(Layer::Seccomp)); }
  bool shuts_network() const { return has(Layer::Namespaces) || has(Layer::Seccomp); }
  // Where files are open, so is /proc/PID/mem.
  bool shuts_processes() const { return has(Layer::Seccomp) && shuts_files(); }
};

}  // namespace clserve
