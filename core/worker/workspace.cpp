#include "worker/workspace.hpp"

#include <algorithm>

#include "worker/guarded_buffers.hpp"

namespace clserve {
namespace {

// Of a source or a destination. A copy holds for the same bytes anywhere, but not one that borrows its pages.
cl::DeviceMemory::Key key_of(const Engine& engine, const auto& end, std::uint64_t bytes) {
  const bool borrows = cl::Allocation::can_borrow(engine.device, *end.block, end.offset);
  return {borrows ? end.block->id() : end.block->content_id(), end.offset, bytes};
}

}  // namespace

void Workspace::allocate() {
  const Time start = Clock::now();
  slots_.reserve(plan_.buffers.size());
  arguments_.reserve(plan_.buffers.size());
  for (const Buffer& buffer : plan_.buffers) {
    queue_.checkpoint();
    const Slot& slot = slots_.emplace_back(slot_for(buffer));
    arguments_.push_back(slot.window ? slot.window.get() : slot.content.buffer);
  }
  if (!slots_.empty()) queue_.timeline.add_host_time(Stage::Name::Allocate, start);
}

cl::Place Workspace::place_of(const Buffer::Held& held) const {
  return engine_.held.value().buffers->place_of(held);
}

Workspace::Slot Workspace::slot_for(const Buffer& buffer) {
  const cl::Device& device = engine_.device;
  const auto slot = [](Slot::Role role, cl::DeviceMemory::Shared allocation) {
    const cl::Place content{allocation->buffer.get()};
    return Slot{role, std::move(allocation), content};
  };
  const auto borrowed = [&](const BlockPtr& block, std::uint64_t offset, cl_mem_flags access) {
    return slot(Slot::Role::Borrowed, std::make_shared<cl::Allocation>(cl::Allocation::borrow(
                                          device, block, offset, buffer.bytes, access)));
  };

  if (buffer.held) {
    const cl::Place place = place_of(*buffer.held);
    if (plan_.launches.empty()) return {Slot::Role::Held, nullptr, place};
    // What is read starts on a page. What is written may not, and is then copied there.
    if (place.offset % device.alignment == 0)
      return {Slot::Role::Held, nullptr, place, cl::Device::create_window(place, buffer.bytes)};
  } else if (const auto& source = buffer.source) {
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
  const cl::DeviceMemory::Key key = key_of(engine_, *buffer.source, buffer.bytes);
  for (std::size_t index = 0; index < slots_.size(); ++index) {
    const Buffer& earlier = plan_.buffers[index];
    if (earlier.source && key_of(engine_, *earlier.source, earlier.bytes) == key)
      return slots_[index].allocation;
  }
  return buffer.source->lasting && keeps_copies() ? engine_.memory.find_copy(key) : nullptr;
}

// Not where users' kernels can reach them.
bool Workspace::keeps_copies() const { return !engine_.is_guest && !engine_.held; }

// The device may have the array as it was before an append.
void Workspace::upload(const Buffer::Source& source, std::uint64_t bytes, Slot& slot) {
  std::uint64_t known = 0;
  if (source.lasting && keeps_copies())
    std::tie(slot.beginning, known) = engine_.memory.take_beginning(key_of(engine_, source, bytes));
  if (slot.role == Slot::Role::Borrowed) return queue_.transfers.read_in(*source.block, source.offset, bytes);
  if (known > 0)
    queue_.timeline.add(
        {}, [&] { return engine_.device.copy(slot.content, {slot.beginning->buffer.get()}, known); });
  queue_.transfers.upload(Stage::Name::Upload, slot.content + known, *source.block, source.offset + known,
                          bytes - known);
}

void Workspace::upload_sources() {
  for (std::size_t index = 0; index < slots_.size(); ++index) {
    const Buffer& buffer = plan_.buffers[index];
    if (buffer.source && slots_[index].role != Slot::Role::Shared)
      upload(*buffer.source, buffer.bytes, slots_[index]);
  }
}

void Workspace::download() {
  for (std::size_t index = 0; index < slots_.size(); ++index) {
    const Slot& slot = slots_[index];
    const Buffer& buffer = plan_.buffers[index];
    if (buffer.held && slot.role == Slot::Role::Own)
      queue_.timeline.add(
          {}, [&] { return engine_.device.copy(place_of(*buffer.held), slot.content, buffer.bytes); });
    if (!buffer.destination) continue;
    if (slot.role == Slot::Role::Borrowed && !buffer.source) {
      queue_.transfers.hand_back(slot.content.buffer, buffer.bytes);
    } else {
      queue_.transfers.download(*buffer.destination->block, buffer.destination->offset, slot.content,
                                buffer.bytes);
    }
  }
}

void Workspace::keep_copies(bool with_results) {
  if (!keeps_copies()) return;
  for (std::size_t index = 0; index < slots_.size(); ++index) {
    const Buffer& buffer = plan_.buffers[index];
    if (buffer.source && buffer.source->lasting && slots_[index].role != Slot::Role::Shared) {
      engine_.memory.keep_copy(key_of(engine_, *buffer.source, buffer.bytes), slots_[index].allocation);
    }
    if (with_results && buffer.destination && buffer.destination->lasting)
      engine_.memory.keep_copy(key_of(engine_, *buffer.destination, buffer.bytes), slots_[index].allocation);
  }
}

}  // namespace clserve
