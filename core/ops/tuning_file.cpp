#include "ops/tuning_file.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <sstream>

#include "system/str.hpp"

namespace clserve {
namespace {

std::string heading_for(const DeviceFacts& device) {
  const auto line = [](std::string text) {
    std::ranges::replace(text, '\n', ' ');
    return text + '\n';
  };
  return line("clserve tuning 1") + line("device " + device.name) +
         line("platform " + device.platform.name + ", " + device.platform.version) +
         line("driver " + device.driver_version);
}

std::string sealed(const std::string& entry) { return entry + " check=" + fingerprint(entry); }

std::string peak_line(double gbs) { return sealed(str::format("peak gbs={}", gbs)); }

std::string winner_line(const std::string& op, DType dtype, const Measurements::Winner& winner) {
  const Tiling& tiling = winner.tiling;
  return sealed(str::format(
      "shape op={} dtype={} local={} vector_bytes={} loads_per_step={} groups_per_unit={} access={} "
      "kernels={}",
      op, name_of(dtype), tiling.local, tiling.vector_bytes, tiling.loads_per_step, tiling.groups_per_unit,
      tiling.access == Tiling::Access::Strided ? "strided" : "contiguous", winner.kernels));
}

// A line counts only if writing what was read from it gives the same line, checksum included.
void read_entry(const std::string& line, Measurements& measurements) {
  std::istringstream stream(line);
  const auto read = [&](auto&... values) { ((stream.ignore(std::ssize(line), '=') >> values), ...); };
  if (line.starts_with("peak ")) {
    double gbs = 0;
    read(gbs);
    if (gbs > 0 && line == peak_line(gbs)) measurements.peak_gbs = gbs;
    return;
  }
  std::string op;
  std::string dtype_name;
  std::string access;
  Measurements::Winner winner;
  Tiling& tiling = winner.tiling;
  read(op, dtype_name, tiling.local, tiling.vector_bytes, tiling.loads_per_step, tiling.groups_per_unit,
       access, winner.kernels);
  tiling.access = access == "strided" ? Tiling::Access::Strided : Tiling::Access::Contiguous;
  const auto dtype = dtype_named(dtype_name);
  if (dtype && line == winner_line(op, *dtype, winner)) measurements.winners[{op, *dtype}] = winner;
}

}  // namespace

std::string tuning_file_name(const DeviceFacts& device) { return fingerprint(heading_for(device)) + ".txt"; }

std::string write_tuning_file(const DeviceFacts& device, const Measurements& measurements) {
  std::string text = heading_for(device);
  if (measurements.peak_gbs) text += peak_line(*measurements.peak_gbs) + '\n';
  for (const auto& [key, winner] : measurements.winners)
    text += winner_line(key.first, key.second, winner) + '\n';
  return text;
}

Measurements read_tuning_file(const DeviceFacts& device, std::string_view text) {
  const std::string heading = heading_for(device);
  Measurements measurements;
  if (!text.starts_with(heading)) return measurements;
  std::istringstream lines{std::string(text.substr(heading.size()))};
  for (std::string line; std::getline(lines, line);) read_entry(line, measurements);
  return measurements;
}

std::string fingerprint(std::string_view text) {
  return str::format("{:08x}", XXH32(text.data(), text.size(), 0));
}

}  // namespace clserve
