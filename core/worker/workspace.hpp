#pragma once

#include <span>
#include <vector>

#include "model/plan.hpp"
#include "opencl/transfers.hpp"
#include "worker/engine.hpp"
#include "worker/guard_bands.hpp"

namespace clserve {

// A plan's buffers on the device. The queue must be empty before this is destroyed.
class Workspace {
 public:
  Workspace(Engine& engine, const Plan& plan, cl::Timeline& timeline, const cl::Checkpoint& checkpoint);

  void allocate();
  void upload_sources();
  // An untrusted plan's passes each start from the same content.
  void zero_outputs();
  void restore_sources();
  // Waits for the queue. Throws out_of_bounds.
  void check_guards();
  void download();
  // Once all has succeeded: leaves what is lasting on the device.
  void keep_copies(bool with_results);

  // What kernels get for each of the plan's buffers.
  std::span<const cl_mem> arguments() const { return arguments_; }

 private:
  struct Slot {
    enum class Role {
      Own,       // memory of its own, which a source is copied to
      Borrowed,  // its source's or its destination's own pages
      Shared,    // a copy that an earlier job or slot made
    };
    Role role = Role::Own;
    cl::DeviceMemory::Shared allocation;
    cl::Place content;
    cl::MemHandle window;               // `content`, between its guard bands
    cl::DeviceMemory::Shared pristine;  // its source, for a reset that does not cross the bus
  };

  void check_fits() const;
  Slot trusted_slot(const Buffer& buffer);
  Slot guarded_slot(const Buffer& buffer);
  cl::DeviceMemory::Shared existing_copy(const Buffer& buffer);
  void upload(cl::Timeline::Label label, const Buffer& buffer, cl::Place to);

  Engine& engine_;
  const Plan& plan_;
  cl::Timeline& timeline_;
  const cl::Checkpoint& checkpoint_;
  cl::Transfers transfers_;
  std::vector<Slot> slots_;
  std::vector<cl_mem> arguments_;
  std::vector<GuardBands> guards_;
};

}  // namespace clserve
