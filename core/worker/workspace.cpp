#include "worker/workspace.hpp"

#include <algorithm>

#include "model/problem.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

// Of a source or a destination.
cl::DeviceMemory::Key key_of(const auto& end, std::uint64_t bytes) {
  return {end.block->id(), end.offset, bytes};
}

}  // namespace

Workspace::Workspace(Engine& engine, const Plan& plan, cl::Timeline& timeline,
                     const cl::Checkpoint& checkpoint)
    : engine_(engine),
      plan_(plan),
      timeline_(timeline),
      checkpoint_(checkpoint),
      transfers_(engine.device, engine.staging, timeline, checkpoint) {}

void Workspace::allocate() {
  if (plan_.untrusted) {
    check_fits();
    engine_.memory.forget_all_copies();  // a write far past a buffer could change one unseen
  }
  const Time start = Clock::now();
  slots_.reserve(plan_.buffers.size());
  arguments_.reserve(plan_.buffers.size());
  for (const Buffer& buffer : plan_.buffers) {
    checkpoint_();
    const Slot& slot = slots_.emplace_back(plan_.untrusted ? guarded_slot(buffer) : trusted_slot(buffer));
    arguments_.push_back(slot.window ? slot.window.get() : slot.content.buffer);
    if (plan_.untrusted) guards_.emplace_back(buffer, guards_.size(), slot.content);
  }
  for (GuardBands& guard : guards_) guard.lay(engine_.device, timeline_);
  if (!slots_.empty()) timeline_.add_host_time(Stage::Name::Allocate, start);
}

// Built-ins work in pieces that fit. A user's kernel needs all its buffers at once.
void Workspace::check_fits() const {
  const DeviceFacts& device = engine_.device.facts;
  const std::uint64_t largest = device.max_allocation - 2 * GuardBands::width;
  for (const Buffer& buffer : plan_.buffers) {
    if (buffer.bytes <= largest) continue;
    throw Problem(Code::OutOfMemory,
                  str::format("{} needs {} bytes, and the device's largest buffer holds {} between its guard "
                              "bands. Use a smaller array.",
                              buffer.field, buffer.bytes, largest),
                  buffer.field);
  }
  if (plan_.buffer_bytes() > device.global_memory) {
    throw Problem(
        Code::OutOfMemory,
        str::format("The kernel's buffers need {} together, and the device has {}. Use smaller arrays.",
                    str::byte_size(plan_.buffer_bytes()), str::byte_size(device.global_memory)));
  }
}

Workspace::Slot Workspace::trusted_slot(const Buffer& buffer) {
  const cl::Device& device = engine_.device;
  const auto slot = [](Slot::Role role, cl::DeviceMemory::Shared allocation) {
    const cl::Place content{allocation->buffer.get()};
    return Slot{role, std::move(allocation), content};
  };
  const auto borrowed = [&](const BlockPtr& block, std::uint64_t offset, cl_mem_flags access) {
    return slot(Slot::Role::Borrowed, std::make_shared<cl::Allocation>(cl::Allocation::borrow(
                                          device, block, offset, buffer.bytes, access)));
  };

  if (const auto& source = buffer.source) {
    if (cl::DeviceMemory::Shared copy = existing_copy(buffer))
      return slot(Slot::Role::Shared, std::move(copy));
    if (cl::Allocation::can_borrow(device, *source->block, source->offset)) {
      return borrowed(source->block, source->offset, CL_MEM_READ_ONLY);
    }
  } else if (const auto& destination = buffer.destination) {
    if (cl::Allocation::can_borrow(device, *destination->block, destination->offset)) {
      return borrowed(destination->block, destination->offset, CL_MEM_READ_WRITE);
    }
  }
  return slot(Slot::Role::Own, engine_.memory.take(buffer.bytes));
}

// OpenCL leaves two buffers over the same pages undefined, so `a + a` must use one.
cl::DeviceMemory::Shared Workspace::existing_copy(const Buffer& buffer) {
  if (!buffer.source) return nullptr;
  const cl::DeviceMemory::Key key = key_of(*buffer.source, buffer.bytes);
  for (std::size_t index = 0; index < slots_.size(); ++index) {
    const Buffer& earlier = plan_.buffers[index];
    if (earlier.source && key_of(*earlier.source, earlier.bytes) == key) return slots_[index].allocation;
  }
  return buffer.source->lasting ? engine_.memory.find_copy(key) : nullptr;
}

Workspace::Slot Workspace::guarded_slot(const Buffer& buffer) {
  Slot slot{.allocation = engine_.memory.take(buffer.bytes + 2 * GuardBands::width)};
  slot.content = {slot.allocation->buffer.get(), GuardBands::width};
  // OpenCL has no empty buffers: an empty one's window lies in its guard band.
  slot.window = cl::Device::create_window(slot.content, std::max<std::uint64_t>(buffer.bytes, 1));
  const bool worth_a_copy = plan_.repeat > 0 && buffer.source && buffer.bytes > 0 &&
                            engine_.device.transport() == cl::Transport::Staged;
  if (worth_a_copy && plan_.buffer_bytes() < engine_.device.facts.global_memory / 4) {
    slot.pristine = engine_.memory.take(buffer.bytes);
  }
  return slot;
}

void Workspace::upload(cl::Timeline::Label label, const Buffer& buffer, cl::Place to) {
  if (buffer.source) transfers_.upload(label, to, *buffer.source->block, buffer.source->offset, buffer.bytes);
}

void Workspace::upload_sources() {
  for (std::size_t index = 0; index < slots_.size(); ++index) {
    const Slot& slot = slots_[index];
    const Buffer& buffer = plan_.buffers[index];
    if (slot.role != Slot::Role::Own) continue;
    upload(Stage::Name::Upload, buffer, slot.content);
    if (slot.pristine) {
      timeline_.add(
          {}, [&] { return engine_.device.copy({slot.pristine->buffer.get()}, slot.content, buffer.bytes); });
    }
  }
}

void Workspace::zero_outputs() {
  for (std::size_t index = 0; index < slots_.size(); ++index) {
    if (!plan_.buffers[index].source) transfers_.zero(slots_[index].content, plan_.buffers[index].bytes);
  }
}

void Workspace::restore_sources() {
  for (std::size_t index = 0; index < slots_.size(); ++index) {
    const Slot& slot = slots_[index];
    const Buffer& buffer = plan_.buffers[index];
    if (slot.pristine) {
      timeline_.add(
          {}, [&] { return engine_.device.copy(slot.content, {slot.pristine->buffer.get()}, buffer.bytes); });
    } else {
      upload({}, buffer, slot.content);
    }
  }
}

void Workspace::check_guards() {
  for (GuardBands& guard : guards_) guard.fetch(engine_.device, timeline_);
  timeline_.settle();
  for (const GuardBands& guard : guards_) guard.inspect();
}

void Workspace::download() {
  for (std::size_t index = 0; index < slots_.size(); ++index) {
    const Slot& slot = slots_[index];
    const Buffer& buffer = plan_.buffers[index];
    if (!buffer.destination) continue;
    if (slot.role == Slot::Role::Borrowed && !buffer.source) {
      transfers_.hand_back(slot.content.buffer, buffer.bytes);
    } else {
      transfers_.download(*buffer.destination->block, buffer.destination->offset, slot.content, buffer.bytes);
    }
  }
}

void Workspace::keep_copies(bool with_results) {
  if (plan_.untrusted) return;
  for (std::size_t index = 0; index < slots_.size(); ++index) {
    const Buffer& buffer = plan_.buffers[index];
    if (buffer.source && buffer.source->lasting && slots_[index].role != Slot::Role::Shared) {
      engine_.memory.keep_copy(key_of(*buffer.source, buffer.bytes), slots_[index].allocation);
    }
    if (with_results && buffer.destination && buffer.destination->lasting)
      engine_.memory.keep_copy(key_of(*buffer.destination, buffer.bytes), slots_[index].allocation);
  }
}

}  // namespace clserve
