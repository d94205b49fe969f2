#include "worker/sandbox/confine.hpp"

#include <linux/capability.h>
#include <sys/syscall.h>

#include "model/problem.hpp"
#include "system/descriptor.hpp"
#include "system/str.hpp"
#include "worker/sandbox/layers.hpp"

namespace clserve {
namespace {

// Root has them all, and so has whoever makes a user namespace. They could undo a layer, or go around it.
void drop_capabilities() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> none{};
  checked(::syscall(SYS_capset, &header, none.data()), "capset");
}

}  // namespace

void confine(const Confinement& confinement) {
  std::vector<Grant> grants = confinement.grants;
  for (const Layer layer : confinement.layers) {
    try {
      switch (layer) {
        case Layer::Namespaces:
          enter_namespaces(confinement);
          // These are now the process's own.
          for (const char* folder : {"/tmp", "/dev/shm"}) grants.push_back({folder, Grant::Access::Write});
          break;
        case Layer::Landlock: restrict_with_landlock(grants); break;
        case Layer::Seccomp: filter_system_calls(); break;
      }
      drop_capabilities();
    } catch (const std::system_error& error) {
      throw Problem(Code::NoDevice, str::format("The system refuses it ({}).", error.what()),
                    std::string(name_of(layer)));
    }
  }
}

}  // namespace clserve
