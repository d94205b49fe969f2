#pragma once

#include "lower/layout.hpp"
#include "lower/loader.hpp"

namespace clserve {

// Where a piece is run.
struct Site {
  const DeviceFacts& device;
  Budget& budget;
  std::uint64_t local = 1;
};

// Puts together the plan for one piece of a pass that is not flat.
class SlicePlan {
 public:
  struct Kernels {
    std::vector<std::string_view> files;
    std::string defines;
    bool in_lanes = true;  // on a CPU
  };

  SlicePlan(const Pass& pass, const Pieces& pieces, const Piece& piece, const Kernels& kernels,
            const Site& site);

  // The device's default, which a caller narrows for its kernels.
  static Seating seating(bool in_lanes, const Site& site);
  // The bytes of a group's local memory that a kernel may use.
  static std::uint64_t local_room(const DeviceFacts& device);

  Layout layout_for(const Seating& seating) const;
  // The loader's arguments, with which a launch's own begin.
  std::vector<Argument> inputs() const { return inputs_; }
  // Adds the tally.
  void launch(std::string kernel, const Layout& layout, std::vector<Argument> arguments);

  BufferArgument add_input(BlockPtr block);
  BufferArgument add_scratch(std::uint64_t bytes);
  // Gives the block that it will be in.
  std::pair<BufferArgument, BlockPtr> add_output(std::uint64_t bytes);
  // Likewise, and it starts as zeros.
  std::pair<BufferArgument, BlockPtr> add_counters(std::uint64_t count);

  Plan plan;

 private:
  const Site& site_;
  Layout piece_;
  std::uint64_t interleaved_;
  std::uint32_t program_ = 0;
  std::vector<Argument> inputs_;
};

// 64 bits for a kernel that may have no such type.
inline std::array<std::uint32_t, 2> halves_of(std::uint64_t value) {
  return {static_cast<std::uint32_t>(value), static_cast<std::uint32_t>(value >> 32)};
}

}  // namespace clserve
