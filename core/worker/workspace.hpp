#pragma once

#include <span>
#include <vector>

#include "worker/queue.hpp"

namespace clserve {

// A trusted plan's buffers on the device. The queue must be empty before this is destroyed.
class Workspace {
 public:
  Workspace(Queue& queue, const Plan& plan) : queue_(queue), engine_(queue.engine), plan_(plan) {}

  void allocate();
  void upload_sources();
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
      Held,
    };
    Role role = Role::Own;
    cl::DeviceMemory::Shared allocation;
    cl::Place content;
    cl::MemHandle window;                // on a held buffer
    cl::DeviceMemory::Shared beginning;  // an earlier copy, which `content` starts from
  };

  Slot slot_for(const Buffer& buffer);
  cl::Place place_of(const Buffer::Held& held) const;
  cl::DeviceMemory::Shared existing_copy(const Buffer& buffer);
  void upload(const Buffer::Source& source, std::uint64_t bytes, Slot& slot);
  bool keeps_copies() const;

  Queue& queue_;
  Engine& engine_;
  const Plan& plan_;
  std::vector<Slot> slots_;
  std::vector<cl_mem> arguments_;
};

}  // namespace clserve
