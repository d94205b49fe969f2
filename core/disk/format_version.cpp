#include "disk/format_version.hpp"

#include "model/memory/disk_file.hpp"
#include "system/files.hpp"
#include "system/str.hpp"

namespace clserve::disk {

bool has_format_version(const std::string& root) {
  const std::string path = str::format("{}/{}", root, format_file);
  const std::optional<std::string> content = read_file(path);
  if (!content && errno == ENOENT) return false;
  if (!content) throw disk_problem("read", path);
  if (str::trim(*content) == format_version) return true;
  throw invalid(
      "", str::format("The data folder has the format {}, by {}, and this clserve reads only {}. Start the "
                      "release that wrote it, or give --data-dir another folder.",
                      str::quote(str::trim(*content)), path, format_version));
}

}  // namespace clserve::disk
