#include "jobs/doctor/folder_findings.hpp"

#include "disk/array_file.hpp"
#include "disk/format_version.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

void examine_arrays(const std::string& root, Diagnosis& diagnosis) {
  const disk::ArrayNames names = disk::array_names_in(root);
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  for (const std::string& name : names.served) {
    try {
      const std::optional<DiskFile> opened = disk::open_to_read(root + '/' + disk::file_of_array(name));
      if (!opened) continue;
      const disk::ArrayFile file = disk::ArrayFile::examine(root, *opened);
      if (file.damage) throw Problem(*file.damage);
      ++count;
      bytes += file.bytes();
    } catch (const Problem& problem) {
      diagnosis.add_folder_error(problem.detail,
                                 "Restore that file from a backup. The other arrays are not affected.");
    }
  }
  for (const std::string& path : names.misnamed) {
    diagnosis.findings.push_back({Finding::Level::Warning,
                                  str::format("{} is not served, as no array can have its name.", path),
                                  "Rename it to NAME.npy, with 1 to 64 letters, digits, '_', '.' and '-'."});
  }
  diagnosis.findings.push_back(
      {Finding::Level::Info, str::format("The data folder {} holds {} {}, of {}.", root, count,
                                         count == 1 ? "array" : "arrays", str::byte_size(bytes))});
}

}  // namespace

void add_folder_findings(const std::string& root, Diagnosis& diagnosis) {
  if (root.empty()) return;
  if (::access(root.c_str(), W_OK | X_OK) != 0) {
    if (errno == ENOENT) {
      return diagnosis.findings.push_back(
          {Finding::Level::Warning, str::format("The data folder {} does not exist.", root),
           "A daemon makes it when it starts. If it should hold arrays, check the path."});
    }
    diagnosis.findings.push_back({Finding::Level::Warning, disk_problem("write in", root).detail,
                                  "This user can start no daemon on it. To do without one, leave out "
                                  "--data-dir, or make CLSERVE_DATA_DIR empty."});
  }
  try {
    disk::has_format_version(root);
    examine_arrays(root, diagnosis);
  } catch (const Problem& problem) {
    diagnosis.add_folder_error(problem.detail, "Until then no daemon starts on this folder.");
  }
}

}  // namespace clserve
