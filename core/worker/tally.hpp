#pragma once

#include <array>
#include <cstdint>

#include "opencl/device.hpp"
#include "opencl/timeline.hpp"

namespace clserve {

// Proves that launches ran. After a GPU's reset some drivers report the lost launches as complete, and their
// buffers hold whatever they did before. So each work-group of clserve's own kernels adds 1 here as it ends.
class Tally {
 public:
  explicit Tally(const cl::Device& device);

  cl_mem buffer() const { return buffer_.get(); }
  void expect(std::uint64_t groups) { expected_ += static_cast<std::uint32_t>(groups); }
  void fetch(cl::Timeline& timeline);
  // After the fetch has settled. Throws crashed.
  void inspect() const;

 private:
  const cl::Device& device_;
  // Groups spread over these, as kernels/dtype.cl has it. They are never reset, and wrap.
  std::array<std::uint32_t, 256> counters_{};
  std::uint32_t expected_ = 0;
  cl::MemHandle buffer_;
};

}  // namespace clserve
