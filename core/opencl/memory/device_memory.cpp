#include "opencl/memory/device_memory.hpp"

#include <algorithm>
#include <bit>

#include "model/problem.hpp"
#include "opencl/error.hpp"

namespace clserve::cl {
namespace {

constexpr std::uint64_t largest_small_buffer = 1 << 20;
constexpr std::size_t most_idle_buffers = 32;
constexpr std::size_t most_copies = 1024;

// Moves the elements that match to a list of their own.
template <class Element, class Predicate>
std::list<Element> extract_if(std::list<Element>& from, Predicate matches) {
  std::list<Element> extracted;
  for (auto next = from.begin(); next != from.end();) {
    const auto element = next++;
    if (matches(*element)) extracted.splice(extracted.end(), from, element);
  }
  return extracted;
}

// A device that shares the host's memory must leave room for the arrays themselves.
std::uint64_t memory_to_keep(const DeviceFacts& facts) {
  return std::min<std::uint64_t>(facts.global_memory / 8 * (facts.unified_memory ? 4 : 7),
                                 facts.unified_memory ? SIZE_MAX / 4 : UINT64_MAX);
}

}  // namespace

DeviceMemory::DeviceMemory(const Device& device) : device_(device), limit_(memory_to_keep(device.facts)) {}

DeviceMemory::Shared DeviceMemory::take(std::uint64_t bytes) {
  const std::uint64_t size = size_class(bytes);
  std::unique_ptr<Allocation> allocation = reuse(size);
  if (!allocation) allocation = allocate(size);
  return {allocation.release(), [this](Allocation* unused) {
            const std::lock_guard lock(mutex_);
            idle_.push_front({std::unique_ptr<Allocation>(unused), Clock::now()});
          }};
}

// A new buffer costs a GPU more than a small job does, so there jobs of like sizes share one.
std::uint64_t DeviceMemory::size_class(std::uint64_t bytes) const {
  if (device_.facts.type == DeviceType::Cpu || bytes > largest_small_buffer) return bytes;
  return std::bit_ceil(std::max<std::uint64_t>(bytes, 4096));
}

std::unique_ptr<Allocation> DeviceMemory::reuse(std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  const auto found = std::find_if(idle_.begin(), idle_.end(),
                                  [&](const Idle& idle) { return idle.allocation->bytes == bytes; });
  if (found == idle_.end()) return nullptr;
  std::unique_ptr<Allocation> allocation = std::move(found->allocation);
  idle_.erase(found);
  return allocation;
}

bool DeviceMemory::make_room(std::uint64_t bytes) {
  // The host's memory may be much scarcer than its driver believes, as in a container.
  if (device_.facts.unified_memory && bytes > largest_small_buffer) release_idle(Clock::now());
  bool released = false;
  while (drop_oldest_above(limit_ - std::min(limit_, bytes))) released = true;
  return released;
}

std::unique_ptr<Allocation> DeviceMemory::allocate(std::uint64_t bytes) {
  make_room(bytes);
  auto allocation = std::make_unique<Allocation>();
  try {
    *allocation = Allocation::fresh(device_, bytes);
  } catch (const QueueFailure&) {
    throw;
  } catch (const Problem& problem) {
    if (problem.code != Code::OutOfMemory) throw;
    make_room(UINT64_MAX);  // other programs use the device too
    *allocation = Allocation::fresh(device_, bytes);
  }
  const std::lock_guard lock(mutex_);
  held_ += bytes;
  return allocation;
}

// One step towards holding at most `bytes`. False once that is so, or nothing is left to drop.
bool DeviceMemory::drop_oldest_above(std::uint64_t bytes) {
  std::list<Idle> released;
  std::list<Copy> forgotten;
  const std::lock_guard lock(mutex_);
  if (idle_.size() > most_idle_buffers || (held_ > bytes && !idle_.empty())) {
    held_ -= idle_.back().allocation->bytes;
    released.splice(released.end(), idle_, std::prev(idle_.end()));
  } else if (held_ > bytes) {
    const auto unused = std::find_if(copies_.rbegin(), copies_.rend(),
                                     [](const Copy& copy) { return copy.allocation.use_count() == 1; });
    if (unused != copies_.rend()) forgotten.splice(forgotten.end(), copies_, std::prev(unused.base()));
  }
  return !released.empty() || !forgotten.empty();
}

DeviceMemory::Shared DeviceMemory::find_copy(const Key& key) {
  const std::lock_guard lock(mutex_);
  const auto found =
      std::find_if(copies_.begin(), copies_.end(), [&](const Copy& copy) { return copy.key == key; });
  if (found == copies_.end()) return nullptr;
  copies_.splice(copies_.begin(), copies_, found);
  return found->allocation;
}

std::pair<DeviceMemory::Shared, std::uint64_t> DeviceMemory::take_beginning(const Key& key) {
  std::unique_lock lock(mutex_);
  const std::list<Copy> beginnings = extract_if(copies_, [&](const Copy& copy) {
    return copy.key.block == key.block && copy.key.offset == key.offset && copy.key.bytes < key.bytes;
  });
  lock.unlock();
  const auto longest =
      std::ranges::max_element(beginnings, {}, [](const Copy& copy) { return copy.key.bytes; });
  if (longest == beginnings.end()) return {};
  return {longest->allocation, longest->key.bytes};
}

void DeviceMemory::keep_copy(const Key& key, Shared copy) {
  std::list<Copy> forgotten;
  const std::lock_guard lock(mutex_);
  std::list<Copy> replaced = extract_if(copies_, [&](const Copy& kept) { return kept.key == key; });
  copies_.push_front({key, std::move(copy)});
  // A copy that borrows its block costs no memory, but a 32-bit process has few addresses to spare.
  std::uint64_t bytes = 0;
  std::size_t count = 0;
  forgotten = extract_if(copies_, [&](const Copy& kept) {
    bytes += kept.key.bytes;
    return ++count > most_copies || bytes > limit_;
  });
  forgotten.splice(forgotten.end(), replaced);
}

void DeviceMemory::forget_copies(std::vector<std::uint64_t> blocks) {
  std::sort(blocks.begin(), blocks.end());
  std::list<Copy> forgotten;
  const std::lock_guard lock(mutex_);
  forgotten = extract_if(copies_, [&](const Copy& copy) {
    return std::binary_search(blocks.begin(), blocks.end(), copy.key.block);
  });
}

void DeviceMemory::forget_all_copies() {
  std::list<Copy> forgotten;
  const std::lock_guard lock(mutex_);
  forgotten.swap(copies_);
}

void DeviceMemory::release_idle(Time since) {
  std::list<Idle> released;
  const std::lock_guard lock(mutex_);
  std::size_t count = 0;
  released = extract_if(idle_, [&](const Idle& idle) {
    return idle.allocation->bytes > largest_small_buffer ? idle.since <= since : ++count > most_idle_buffers;
  });
  for (const Idle& idle : released) held_ -= idle.allocation->bytes;
}

bool DeviceMemory::has_large_idle() const {
  const std::lock_guard lock(mutex_);
  return std::any_of(idle_.begin(), idle_.end(),
                     [](const Idle& idle) { return idle.allocation->bytes > largest_small_buffer; });
}

}  // namespace clserve::cl
