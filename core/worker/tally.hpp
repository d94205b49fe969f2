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

  // Likewise afterwards: what the kernels of guards.cl leave. The first is 0 if no band is damaged, and each
  // checksum is given once.
  std::uint32_t damage() const { return words_[counters]; }
  std::uint64_t take_checksum();

 private:
  const cl::Device& device_;
  // Groups spread over these, as kernels/dtype.cl has it. They are never reset, and wrap.
  static constexpr std::size_t counters = 256;
  std::array<std::uint32_t, counters + 3> words_{};
  std::array<std::uint32_t, 2> sums_taken_{};
  std::uint32_t expected_ = 0;
  cl::MemHandle buffer_;
};

}  // namespace clserve
