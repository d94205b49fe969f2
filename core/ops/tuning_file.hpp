// The text in which a device's measurements last. docs/formats.md describes it.
#pragma once

#include <map>

#include "model/device.hpp"
#include "model/reports.hpp"

namespace clserve {

struct Measurements {
  struct Winner {
    Tiling tiling;
    std::string kernels;  // the edition of the kernels with which it won

    bool operator==(const Winner&) const = default;
  };
  std::optional<double> peak_gbs;
  std::map<std::pair<std::string, DType>, Winner> winners;

  bool operator==(const Measurements&) const = default;
};

// Another device, driver or version of the format has another name.
std::string tuning_file_name(const DeviceFacts& device);

std::string write_tuning_file(const DeviceFacts& device, const Measurements& measurements);

// Leaves out every line that is damaged, and all of a file that is not this device's in this version.
Measurements read_tuning_file(const DeviceFacts& device, std::string_view text);

// Eight hex digits.
std::string fingerprint(std::string_view text);

}  // namespace clserve
