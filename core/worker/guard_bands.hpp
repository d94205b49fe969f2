#pragma once

#include <string>

#include "model/plan.hpp"
#include "opencl/timeline.hpp"

namespace clserve {

// Known bytes on both sides of a buffer, which show whether a kernel wrote outside it.
class GuardBands {
 public:
  static constexpr std::uint64_t width = 64 << 10;  // a multiple of any device's alignment

  // `content` has `width` bytes of room before it, and after the buffer's last byte.
  GuardBands(const Buffer& buffer, std::size_t index, cl::Place content);

  void lay(const cl::Device& device, cl::Timeline& timeline);
  void fetch(const cl::Device& device, cl::Timeline& timeline);
  // After the fetch has settled. Throws out_of_bounds.
  void inspect() const;

 private:
  std::string_view expected_before() const { return std::string_view(pattern_).substr(0, width); }
  std::string_view expected_after() const {
    return std::string_view(pattern_).substr(buffer_.bytes % 8, width);
  }

  const Buffer& buffer_;
  cl::Place before_;
  cl::Place after_;
  std::string pattern_;
  std::string found_;  // both bands
};

}  // namespace clserve
