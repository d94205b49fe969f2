#include "worker/guard_bands.hpp"

#include <algorithm>

#include "model/problem.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

// A stray write shows only if it changes a band. So no byte is 0 or 255; buffers differ, as a loop that
// overruns often copies one's band into another's; and read as floats of any width the values are negative
// and of a middling size, so that adding to them is not lost in rounding.
std::string guard_pattern(std::size_t index, std::size_t bytes) {
  std::string pattern;
  pattern.reserve(bytes);
  for (std::size_t lane = 0; lane < 8; ++lane) {
    pattern += static_cast<char>(lane % 4 == 3 ? 0xbe + index % 4 : 0x83 + (index * 7 + lane * 17) % 113);
  }
  while (pattern.size() < bytes) pattern.append(pattern, 0, bytes - pattern.size());
  return pattern;
}

// How far from the buffer the damage reaches. The iterators start at the band's far end.
template <class Iterator>
std::uint64_t reach_of_damage(Iterator found, Iterator expected) {
  return GuardBands::width - (std::mismatch(found, found + GuardBands::width, expected).first - found);
}

Problem overrun(const Buffer& buffer, std::uint64_t reach, const char* where) {
  return {Code::OutOfBounds,
          str::format("The kernel wrote {} {} {} {} of {}, which has {} bytes. Check its indices against the "
                      "buffer's size, and that work-items beyond the data do nothing.",
                      reach == GuardBands::width ? "at least" : "up to", reach, reach == 1 ? "byte" : "bytes",
                      where, buffer.field, buffer.bytes),
          buffer.field};
}

}  // namespace

GuardBands::GuardBands(const Buffer& buffer, std::size_t index, cl::Place content)
    : buffer_(buffer),
      before_{content.buffer, content.offset - width},
      after_(content + buffer.bytes),
      pattern_(guard_pattern(index, width + 8)),
      found_(2 * width, '\0') {}

void GuardBands::lay(const cl::Device& device, cl::Timeline& timeline) {
  timeline.add({}, [&] { return device.write(before_, expected_before().data(), width); });
  timeline.add({}, [&] { return device.write(after_, expected_after().data(), width); });
}

void GuardBands::fetch(const cl::Device& device, cl::Timeline& timeline) {
  timeline.add({}, [&] { return device.read_pageable(found_.data(), before_, width); });
  timeline.add({}, [&] { return device.read_pageable(found_.data() + width, after_, width); });
}

void GuardBands::inspect() const {
  const std::string_view before = std::string_view(found_).substr(0, width);
  const std::string_view after = std::string_view(found_).substr(width);
  if (after != expected_after()) {
    throw overrun(buffer_, reach_of_damage(after.rbegin(), expected_after().rbegin()), "past the end");
  }
  if (before != expected_before()) {
    throw overrun(buffer_, reach_of_damage(before.begin(), expected_before().begin()), "before the start");
  }
}

}  // namespace clserve
