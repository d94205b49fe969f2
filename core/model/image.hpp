// Images and samplers, as OpenCL has them.
#pragma once

#include <array>
#include <string_view>

#include "model/numbers/dtype.hpp"

namespace clserve {

struct Image {
  std::uint64_t width = 0;
  std::uint64_t height = 0;
  std::uint32_t channels = 1;  // 1, 2 or 4
  DType dtype = DType::Float32;
  bool normalized = false;  // its integers are read and written as fractions

  bool operator==(const Image&) const = default;
};

struct Sampler {
  enum class Address { None, ClampToEdge, Clamp, Repeat, MirroredRepeat };
  static constexpr std::array<std::string_view, 5> address_names{"none", "clamp_to_edge", "clamp", "repeat",
                                                                 "mirrored_repeat"};
  bool normalized = false;
  Address address = Address::ClampToEdge;
  bool linear = false;
};

}  // namespace clserve
