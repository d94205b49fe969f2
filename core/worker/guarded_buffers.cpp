#include "worker/guarded_buffers.hpp"

#include <algorithm>

#include "model/problem.hpp"
#include "opencl/images.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

using guard_bands::width;
using Shared = cl::DeviceMemory::Shared;

// Checking the copy of a smaller array takes as long as sending it again.
constexpr std::uint64_t smallest_kept = 256 << 10;

// Built-ins work in pieces that fit. A user's kernel needs all its buffers at once.
void check_fits(const Plan& plan, const DeviceFacts& device) {
  const std::uint64_t largest = device.max_allocation - (plan.sanitized ? 0 : 2 * width);
  for (const Buffer& buffer : plan.buffers) {
    if (buffer.bytes <= largest) continue;
    throw Problem(Code::OutOfMemory,
                  str::format("{} needs {} bytes, and the device's largest buffer holds {} between its guard "
                              "bands. Use a smaller array.",
                              buffer.field, buffer.bytes, largest),
                  buffer.field);
  }
  if (plan.buffer_bytes() > device.global_memory) {
    throw Problem(
        Code::OutOfMemory,
        str::format("The kernel's buffers need {} together, and the device has {}. Use smaller arrays.",
                    str::byte_size(plan.buffer_bytes()), str::byte_size(device.global_memory)));
  }
}

// A worker that runs built-ins too trusts its copies, so it keeps none that a kernel has reached.
bool is_worth_keeping(const Engine& engine, const auto& end) {
  return engine.is_guest && end && end->lasting && end->block->size() >= smallest_kept;
}

bool is_mapped(const Engine& engine, const Block& block) {
  return engine.device.transport() == cl::Transport::InPlace && cl::PrivateMapping::can_map(block);
}

// A copy holds for the same bytes anywhere, and a mapping only for its file.
cl::DeviceMemory::Key whole_key(const Engine& engine, const Block& block) {
  return {is_mapped(engine, block) ? block.id() : block.content_id(), 0, block.size()};
}

Shared take_guarded(Engine& engine, std::uint64_t bytes) { return engine.memory.take(bytes + 2 * width); }

// Of just that size, and all zeros.
Shared make_unguarded(const Engine& engine, std::uint64_t bytes) {
  std::string zeros(std::max<std::uint64_t>(bytes, 1), '\0');
  return std::make_shared<cl::Allocation>(cl::Allocation{
      zeros.size(), nullptr,
      engine.device.create_buffer(CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, zeros.size(), zeros.data())});
}

// On a CPU: the block's own pages. A driver may cache what it is lent, so each job lends them anew.
Shared mapped_privately(Engine& engine, const Block& block) {
  const cl::DeviceMemory::Key key = whole_key(engine, block);
  engine.memory.take_beginning(key);  // from before an append
  Shared kept = engine.memory.find_copy(key);
  if (kept) {
    kept->mapping->restore();
  } else {
    kept = std::make_shared<cl::Allocation>(
        cl::Allocation{.mapping = std::make_shared<cl::PrivateMapping>(block, width)});
    engine.memory.keep_copy(key, kept);
  }
  const std::uint64_t bytes = block.size() + 2 * width;
  return std::make_shared<cl::Allocation>(cl::Allocation{
      bytes, kept,
      engine.device.create_buffer(CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, bytes, kept->mapping->address())});
}

// Whether no kernel has changed the copy. It also goes to `also`, if there is one.
bool is_unchanged(Queue& queue, const Shared& copy, std::uint64_t bytes, cl_mem also) {
  return copy && guard_bands::checksum(queue, {copy->buffer.get(), bytes}, also) == copy->checksum;
}

// Elsewhere: a copy that is known to be whole. After an append, it starts from the one before.
Shared checked_copy(Queue& queue, const Block& block, cl_mem also) {
  cl::DeviceMemory& memory = queue.engine.memory;
  const cl::DeviceMemory::Key key = whole_key(queue.engine, block);
  Shared copy = memory.find_copy(key);
  if (is_unchanged(queue, copy, block.size(), also)) return copy;
  if (!copy) copy = take_guarded(queue.engine, block.size());
  const guard_bands::Guarded guarded{copy->buffer.get(), block.size()};
  const auto [beginning, length] = memory.take_beginning(key);
  const std::uint64_t known = is_unchanged(queue, beginning, length, copy->buffer.get()) ? length : 0;
  queue.transfers.upload(Stage::Name::Upload, guarded.content() + known, block, known, block.size() - known);
  copy->checksum = guard_bands::checksum(queue, guarded, also);
  memory.keep_copy(key, copy);
  return copy;
}

}  // namespace

GuardedBuffers::GuardedBuffers(Queue& queue, const Plan& plan) : slots_(plan.buffers.size()) {
  Engine& engine = queue.engine;
  check_fits(plan, engine.device.facts);
  if (!engine.is_guest)
    engine.memory.forget_all_copies();  // a write far past a buffer could change one unseen
  try {
    const Time start = Clock::now();
    for (std::uint32_t index = 0; index < slots_.size(); ++index) {
      const Buffer& buffer = plan.buffers[index];
      Slot& slot = slots_[index];
      queue.checkpoint();
      allocate(queue, plan, buffer, slot);
      slot.field = buffer.field;
      slot.guarded = {slot.allocation->buffer.get(), buffer.bytes, index, plan.sanitized ? 0 : width};
      // OpenCL has no empty buffers: an empty one's window lies in its guard band.
      slot.window =
          cl::Device::create_window(slot.guarded.content(), std::max<std::uint64_t>(buffer.bytes, 1));
      slot.format = buffer.image;
      if (buffer.image) slot.image = cl::create_image(engine.device, *buffer.image, buffer.field);
      arguments_.push_back(slot.image ? slot.image.get() : slot.window.get());
    }
    if (!slots_.empty()) queue.timeline.add_host_time(Stage::Name::Allocate, start);
    for (const Slot& slot : slots_) {
      const Buffer& buffer = plan.buffers[slot.guarded.index];
      guard_bands::lay(queue, slot.guarded, !buffer.source);
      if (slot.is_filled || !buffer.source) continue;
      queue.transfers.upload(Stage::Name::Upload, slot.guarded.content(), *buffer.source->block,
                             buffer.source->offset, buffer.bytes);
      if (slot.original)
        queue.timeline.add({}, [&] {
          return engine.device.copy({slot.original->buffer.get(), width}, slot.guarded.content(),
                                    buffer.bytes);
        });
    }
    fill_images(queue);
  } catch (...) {
    engine.device.finish();  // before the buffers go
    throw;
  }
}

void GuardedBuffers::allocate(Queue& queue, const Plan& plan, const Buffer& buffer, Slot& slot) const {
  Engine& engine = queue.engine;
  if (plan.sanitized) {
    slot.allocation = make_unguarded(engine, buffer.bytes);
    return;
  }
  const cl::Transport transport = engine.device.transport();
  const bool is_kept = is_worth_keeping(engine, buffer.source);
  if (is_kept && !buffer.is_written &&
      !is_in_use(engine.memory.find_copy(whole_key(engine, *buffer.source->block)))) {
    const Block& block = *buffer.source->block;
    slot.allocation =
        is_mapped(engine, block) ? mapped_privately(engine, block) : checked_copy(queue, block, nullptr);
    slot.is_filled = true;
    return;
  }
  slot.allocation = take_guarded(engine, buffer.bytes);
  // Only across a bus is a second copy quicker to start from than the array itself.
  const bool has_room = plan.buffer_bytes() < engine.device.facts.global_memory / 4;
  if (transport != cl::Transport::Staged || !has_room || !buffer.source || buffer.bytes == 0) return;
  if (is_kept) {
    slot.original = checked_copy(queue, *buffer.source->block, slot.allocation->buffer.get());
    slot.is_filled = true;
  } else if (plan.repeat > 0) {
    slot.original = take_guarded(engine, buffer.bytes);
  }
}

// What a kernel writes to one argument must not show in another.
bool GuardedBuffers::is_in_use(const Shared& copy) const {
  return copy && std::ranges::any_of(slots_, [&](const Slot& slot) {
           return slot.allocation && (slot.allocation == copy || slot.allocation->pages == copy);
         });
}

void GuardedBuffers::reset(Queue& queue, const Plan& plan) {
  for (const Slot& slot : slots_) {
    const Buffer& buffer = plan.buffers[slot.guarded.index];
    const cl::Place content = slot.guarded.content();
    if (slot.original) {
      queue.timeline.add({}, [&] {
        return queue.engine.device.copy(content, {slot.original->buffer.get(), width}, buffer.bytes);
      });
    } else if (buffer.source) {
      queue.transfers.upload({}, content, *buffer.source->block, buffer.source->offset, buffer.bytes);
    } else {
      guard_bands::inspect(queue, slot.guarded);
      guard_bands::lay(queue, slot.guarded, true);
    }
  }
  fill_images(queue);
}

void GuardedBuffers::fill_images(Queue& queue) const {
  for (const Slot& slot : slots_) {
    if (const auto& format = slot.format)
      queue.timeline.add({}, [&] {
        return cl::copy_to_image(queue.engine.device, slot.image.get(), *format, slot.guarded.content());
      });
  }
}

void GuardedBuffers::inspect(Queue& queue) const {
  for (const Slot& slot : slots_) guard_bands::inspect(queue, slot.guarded);
  // All that can be told of a user's kernel is whether the device still ran something after it.
  if (slots_.empty()) queue.launch(*queue.engine.check, {0, check_kernel, {TallyArgument{}}, {1}, {1}}, {});
}

void GuardedBuffers::check(const Engine& engine) const {
  const std::optional<guard_bands::Damage> damage = guard_bands::damage(engine);
  if (!damage) return;
  if (damage->index >= slots_.size()) {
    throw Problem(
        Code::Crashed,
        "The kernel wrote far outside its buffers. Check its indices, or set `sanitize` to find the line.");
  }
  const Slot& slot = slots_[damage->index];
  throw Problem(
      Code::OutOfBounds,
      str::format("The kernel wrote {} {} {} {} of {}, which has {} bytes. Check its indices against the "
                  "buffer's size, and that work-items beyond the data do nothing. `sanitize` finds the line.",
                  damage->reach == width ? "at least" : "up to", damage->reach,
                  damage->reach == 1 ? "byte" : "bytes",
                  damage->is_past_end ? "past the end" : "before the start", slot.field, slot.guarded.bytes),
      slot.field);
}

void GuardedBuffers::download(Queue& queue, const Plan& plan) const {
  for (std::size_t index = 0; index < plan.buffers.size(); ++index) {
    const Buffer& buffer = plan.buffers[index];
    if (!buffer.destination) continue;
    const Slot& slot = slots_.at(index);
    const cl::Place content = slot.guarded.content();
    if (const auto& format = slot.format)
      queue.timeline.add(
          {}, [&] { return cl::copy_from_image(queue.engine.device, content, slot.image.get(), *format); });
    queue.transfers.download(*buffer.destination->block, buffer.destination->offset, content, buffer.bytes);
  }
}

void GuardedBuffers::keep_results(Queue& queue, const Plan& plan) const {
  if (plan.sanitized || queue.engine.device.transport() == cl::Transport::InPlace) return;
  for (std::size_t index = 0; index < plan.buffers.size(); ++index) {
    const auto& destination = plan.buffers[index].destination;
    if (!is_worth_keeping(queue.engine, destination)) continue;
    const Slot& slot = slots_.at(index);
    slot.allocation->checksum = guard_bands::checksum(queue, slot.guarded);
    queue.engine.memory.keep_copy(whole_key(queue.engine, *destination->block), slot.allocation);
  }
}

}  // namespace clserve
