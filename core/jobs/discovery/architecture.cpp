#include "jobs/discovery/architecture.hpp"

#include <elf.h>
#include <fcntl.h>

#include <cstring>

#include "system/descriptor.hpp"
#include "system/files.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

// Empty if the file cannot be read, or is no ELF file.
std::string architecture_of(const std::string& path) {
  Elf32_Ehdr header{};  // the 64-bit header starts alike
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!file || ::read(file.get(), &header, sizeof header) != sizeof header) return {};
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return {};
  switch (header.e_machine) {
    case EM_386: return "32-bit x86";
    case EM_X86_64: return "x86-64";
    case EM_ARM: return "32-bit ARM";
    case EM_AARCH64: return "aarch64";
    default: return str::format("ELF machine {}", header.e_machine);
  }
}

// Also those that only another architecture's programs search.
std::vector<std::string> library_folders() {
  std::vector<std::string> folders = str::split(environment("LD_LIBRARY_PATH"), ':');
  for (const char* folder :
       {"/usr/local/lib", "/usr/lib", "/usr/lib64", "/usr/lib32", "/usr/lib/x86_64-linux-gnu",
        "/usr/lib/i386-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/usr/lib/arm-linux-gnueabihf",
        "/vendor/lib64", "/vendor/lib"}) {
    folders.emplace_back(folder);
  }
  return folders;
}

}  // namespace

std::string own_architecture() { return architecture_of("/proc/self/exe"); }

std::optional<ForeignLibrary> find_foreign(const std::string& library) {
  const bool is_path = library.find('/') != std::string::npos;
  const std::string own = own_architecture();
  std::optional<ForeignLibrary> foreign;
  for (const std::string& folder : is_path ? std::vector<std::string>{""} : library_folders()) {
    const std::string path = is_path ? library : str::format("{}/{}", folder, library);
    const std::string architecture = architecture_of(path);
    if (architecture == own) return std::nullopt;  // so it failed for another reason
    if (!architecture.empty() && !foreign) foreign = {path, architecture};
  }
  return foreign;
}

}  // namespace clserve
